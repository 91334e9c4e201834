#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include <galpi/core/timers.hpp>

namespace galpi::detail {

/// Timers that a thread of their own fires. It starts with the first timer.
class TimerThread final : public TimerQueue {
 public:
  /// One that `lasts_until_exit` is never destroyed, and stops at the exit gate.
  explicit TimerThread(bool lasts_until_exit) noexcept : lasts_until_exit_(lasts_until_exit) {}

  /// Closes the queue and joins the thread.
  void close_and_join() noexcept;
  [[nodiscard]] std::optional<std::thread::id> own_thread() noexcept override;

 private:
  void on_earlier_deadline() override;
  void run() noexcept;

  const bool lasts_until_exit_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace galpi::detail
