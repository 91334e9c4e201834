#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include <galpi/core/thread_host.hpp>
#include <galpi/core/timers.hpp>

namespace galpi::detail {

/// Timers that a thread of their own fires. It starts with the first timer.
class TimerThread final : public TimerQueue, public ThreadOwner {
 public:
  explicit TimerThread(ThreadKind kind) noexcept : kind_(kind) {}

  /// Closes the queue and joins the thread.
  void close_and_join() noexcept;
  [[nodiscard]] std::optional<std::thread::id> own_thread() noexcept override;

  /// While a timer is pending, the thread stays.
  bool join_threads() noexcept override;
  bool forget_threads() noexcept override;
  [[nodiscard]] const TimerQueue* clock() const noexcept override { return this; }

 private:
  void on_earlier_deadline() override;
  void run() noexcept;

  const ThreadKind kind_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_closed_ = false;
  std::thread thread_;  // One that finds another here, or none, ends.
};

}  // namespace galpi::detail
