#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include <galpi/core/thread_host.hpp>
#include <galpi/core/timers.hpp>

#include "elastic_threads.hpp"

namespace galpi::detail {

/// Timers that a thread of their own keeps. It starts with the first timer.
///
/// That thread fires only the timers that run none of users' code. When another kind is due, a
/// *helper* thread takes over for as long as any timer is due, which keeps them in order: a timeout
/// cancels a longer delay before that fires. The timer thread watches the helper. If slow timers
/// hold it up, singly or together, it is *left behind*, and the rest go on without it. It still
/// takes due timers for as long as they prove slow, so a backlog of those is shared among threads.
class TimerThread final : public TimerQueue, public ThreadOwner, private Runnable {
 public:
  enum class Clients : std::uint8_t {
    pool,    ///< Resuming a coroutine only queues it.
    anyone,  ///< It may run the coroutine, or a user's Executor::dispatch().
  };

  TimerThread(ThreadKind kind, Clients clients) noexcept
      : kind_(kind), clients_(clients), helpers_(kind, "galpi callbacks") {}

  /// Fires what is due at `time`, up to the first timer that needs a helper. Any thread may.
  void fire_brief(Instant time) noexcept;

  /// The caller expects to call fire_brief() again by `time`, so the thread need not wake sooner.
  void stand_by_until(Instant time) noexcept { standby_.store(time, std::memory_order_relaxed); }

  /// Closes the queue and joins the threads.
  void close_and_join() noexcept;
  [[nodiscard]] std::optional<std::thread::id> own_thread() noexcept override;
  /// Whether that is the timer thread or a helper.
  [[nodiscard]] bool has_calling_thread() noexcept;

  /// While a timer is pending, the threads stay.
  bool join_threads() noexcept override;
  [[nodiscard]] bool has_queued_work() noexcept override { return helpers_.has_queued_work(); }
  bool forget_threads() noexcept override;
  void on_exit() noexcept override { helpers_.on_exit(); }
  [[nodiscard]] const TimerQueue* clock() const noexcept override { return this; }

 private:
  void on_earlier_deadline() override;
  void keep_time() noexcept;
  void call_helper() noexcept;
  void watch_helper(std::unique_lock<std::mutex>& lock) noexcept;
  /// A helper's work.
  void run() noexcept override;

  const ThreadKind kind_;
  const Clients clients_;
  ElasticThreads helpers_;
  std::atomic<Instant> standby_{};

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_closed_ = false;
  std::thread thread_;  // One that finds another here, or none, ends.

  std::atomic<bool> has_helper_{false};  // It changes under mutex_.
  std::uint64_t helpers_left_behind_ = 0;
  bool was_last_helper_stuck_ = false;
  // The maximum until it has begun. Each quick timer moves it on by as long as that has taken.
  Instant helper_busy_since_ = Instant::max();
  int busy_helpers_ = 0;  // With those that are left behind.
  Instant last_firing_;   // By any of them.
};

}  // namespace galpi::detail
