#pragma once

#include <galpi/core/detail/unconfined.hpp>

namespace galpi {

/// Held by the code that closes an executor, so that each Executor::reject() on that thread has
/// unwound its coroutine when it returns. Without it, a closer that is itself inside an unconfined
/// coroutine only queues that work, which then runs after the executor has gone.
class ExecutorClosing {
 public:
  /// Runs the unconfined coroutines that were queued behind the closer. It is for a closer that
  /// waits for a job, but cannot block on it.
  void run_queued_unconfined() noexcept { pause_.run_set_aside(); }

 private:
  detail::UnconfinedPause pause_;
};

}  // namespace galpi
