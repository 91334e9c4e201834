#pragma once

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

  /// The same for `root` and its descendants.
  void run_queued(const Job& root) noexcept;

 private:
  detail::UnconfinedPause pause_;
};

}  // namespace galpi
