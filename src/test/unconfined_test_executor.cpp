// What an unconfined coroutine starts is queued until it suspends, if it was itself run from that
// queue. A test wants its launches to start at once, so as in Kotlin, neither a delay nor a yield
// puts a coroutine there.

#include "unconfined_test_executor.hpp"

#include <utility>

#include <galpi/core/detail/activation.hpp>

namespace galpi::detail {
namespace {

/// Runs a coroutine that has yielded to nobody, again and again, so that the stack does not grow.
struct YieldLoop {
  const Activation* beneath;
  Runnable* next;
};

constinit thread_local YieldLoop* innermost_yield_loop = nullptr;

void go_on_after_yield(Runnable& runnable) noexcept {
  const Activation* const turn = Activation::innermost();
  if (innermost_yield_loop && turn && innermost_yield_loop->beneath == turn->outer()) {
    innermost_yield_loop->next = &runnable;
    return;
  }
  YieldLoop loop{turn, &runnable};
  YieldLoop* const outer = std::exchange(innermost_yield_loop, &loop);
  while (loop.next) std::exchange(loop.next, nullptr)->run();
  innermost_yield_loop = outer;
}

}  // namespace

void UnconfinedTestExecutor::dispatch(Runnable& runnable, DispatchReason reason) noexcept {
  if (loop_.is_closed()) return reject(runnable);
  // Only the loop can throw TestStuck, so an endless chain of turns has to get back there.
  if (reason == DispatchReason::timer || loop_.is_overtime_here()) {
    return loop_.dispatch(runnable, reason);
  }
  if (reason != DispatchReason::yielded || this_thread_state().is_queueing_unconfined) {
    return dispatchers::unconfined().executor().dispatch(runnable, reason);
  }
  // The later children of a when_all wait until the coroutine that is running has suspended.
  if (Activation::running_here()) return loop_.dispatch(runnable, reason);
  go_on_after_yield(runnable);
}

}  // namespace galpi::detail
