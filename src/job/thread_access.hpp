#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include <galpi/core/blocked_thread.hpp>
#include <galpi/core/context.hpp>
#include <galpi/core/detail/unconfined.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/job/detail/job_node.hpp>

namespace galpi::detail {

/// Whether a blocked thread may run an executor's coroutines without breaking its promises.
enum class Access : std::uint8_t {
  none,
  leftover,  ///< It may, but takes only the turns that a survey finds queued.
  optional,  ///< It may, but other threads can too.
  direct,    ///< It may, and perhaps no other thread can.
  polled,    ///< The same, but only from inside Executor::poll().
};

/// The Access of one blocked thread to each executor that it has met.
class ThreadAccess {
 public:
  ThreadAccess(BlockingCause cause, UnconfinedPause& unconfined) noexcept
      : cause_(cause), unconfined_(unconfined) {}

  /// `context` is the job's, and has a dispatcher.
  [[nodiscard]] Access to(const JobNode& job, const Context& context);
  /// The same, without remembering it.
  [[nodiscard]] Access ask(Executor& asked) const;
  /// The answers may have changed.
  void forget() noexcept;
  /// Before a sleep, during which a plug-in that owns one of those executors may be unloaded.
  void forget_out_of_reach() noexcept;

  /// A context for each executor that it has met and has no access to.
  [[nodiscard]] std::vector<Context> out_of_reach() const;

  /// The clocks of those executors that nobody else would serve.
  [[nodiscard]] const std::vector<TimerQueue*>& clocks() const noexcept { return clocks_; }
  /// Whether the thread keeps one of those executors from running.
  [[nodiscard]] bool is_needed() const noexcept { return is_needed_; }
  [[nodiscard]] bool has_any() const noexcept { return has_any_; }

  /// The thread is running its own loop, which serves all executors with this clock.
  const TimerQueue* served_clock = nullptr;
  /// The thread's pool cannot go on without it.
  bool holds_up_pool = false;
  /// The wait is long, so it goes by evidence where an executor has made no statement.
  bool is_overdue = false;

 private:
  struct Known {
    Context context;  // Keeps the executor.
    Access access;
  };

  [[nodiscard]] bool is_set_aside_here(const Runnable& job);

  BlockingCause cause_;
  UnconfinedPause& unconfined_;
  std::unordered_map<const Executor*, Known> known_;
  std::vector<const Runnable*> set_aside_;
  std::vector<TimerQueue*> clocks_;
  bool is_needed_ = false;
  bool has_any_ = false;
};

}  // namespace galpi::detail
