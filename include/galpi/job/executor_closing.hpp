#pragma once

#include <span>
#include <vector>

#include <galpi/core/detail/unconfined.hpp>
#include <galpi/job/job.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// Held by the code that closes an executor, so that each Executor::reject() on that thread has
/// unwound its coroutine when it returns. Without it, a closer that is itself inside an unconfined
/// coroutine only queues that work, which then runs after the executor has gone.
class GALPI_API ExecutorClosing {
 public:
  /// Such a closer may have woken coroutines before, as by cancelling them, and those are queued
  /// behind it. This runs the ones that keep time by `clock`, or have an ancestor that does.
  void run_queued(const TimerQueue& clock) noexcept;

  /// The same for `roots` and their descendants.
  void run_queued(std::span<const Job> roots) noexcept;

  /// Cancels every coroutine that keeps time by one of `clocks`, as rejecting it would, whatever it
  /// waits for. Gives the outermost of their jobs, for the closer to see out. It leaves alone any
  /// that the caller is inside, and visits every job of the process.
  [[nodiscard]] static std::vector<Job> cancel_all(std::span<const TimerQueue* const> clocks);

  /// For a closer that has to poll for the end of `jobs`: does once for them what a blocked thread
  /// would, such as running their children that need the calling thread's loop.
  static void serve(std::span<const Job> jobs) noexcept;

 private:
  detail::UnconfinedPause pause_;
};

}  // namespace galpi
