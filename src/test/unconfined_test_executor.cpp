// What an unconfined coroutine starts is queued until it suspends, if it was itself run from that
// queue. A test wants its launches to start at once, so as in Kotlin, neither a delay nor a yield
// puts a coroutine there. Unlike in Kotlin, the queue is also set aside for each turn of the body.

#include "unconfined_test_executor.hpp"

#include <new>
#include <utility>

#include <galpi/core/detail/activation.hpp>
#include <galpi/job/detail/job_node.hpp>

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

// The last child of a when_all to end runs its caller without a dispatch, as a scope does.
const Coroutine* awaiter_of(const Coroutine& coroutine) noexcept {
  const auto* const job = coroutine.is_job() ? static_cast<const JobNode*>(&coroutine) : nullptr;
  return job && job->is_in_group ? job->parent() : coroutine.scope_caller();
}

}  // namespace

/// Stands for the body in the unconfined queue.
class UnconfinedTestExecutor::BodyTurn final : public Runnable {
 public:
  BodyTurn(UnconfinedTestExecutor& executor, Runnable& body) noexcept
      : executor_(executor), body_(body) {}

  void run() noexcept override {
    UnconfinedTestExecutor& executor = executor_;
    Runnable& body = body_;
    delete this;
    UnconfinedPause pause;
    UnconfinedPause* const outer = std::exchange(executor.body_pause_, &pause);
    body.run();
    executor.body_pause_ = outer;
  }

 private:
  UnconfinedTestExecutor& executor_;  // The test outlasts its body's turns.
  Runnable& body_;
};

void UnconfinedTestExecutor::run_waiting(UnconfinedPause& pause) noexcept {
  if (loop_.needs_calling_thread() && body_pause_) body_pause_->run_set_aside();
  pause.run_set_aside();
}

bool UnconfinedTestExecutor::is_body(const Runnable& runnable) const noexcept {
  const Coroutine* coroutine = body_ ? Coroutine::from(runnable) : nullptr;
  while (coroutine && coroutine != body_) coroutine = awaiter_of(*coroutine);
  return coroutine != nullptr;
}

void UnconfinedTestExecutor::queue_body(Runnable& body, DispatchReason reason) noexcept {
  try {
    dispatchers::unconfined().executor().dispatch(*new BodyTurn(*this, body), reason);
  } catch (const std::bad_alloc&) {
    loop_.dispatch(body, reason);
  }
}

void UnconfinedTestExecutor::dispatch(Runnable& runnable, DispatchReason reason) noexcept {
  ++dispatch_count_;
  if (loop_.is_closed()) return reject(runnable);
  // Only the loop can throw TestStuck, so an endless chain of turns has to get back there.
  if (reason == DispatchReason::timer || loop_.is_overtime_here()) {
    return loop_.dispatch(runnable, reason);
  }
  const ThreadState& thread = this_thread_state();
  const bool joins_queue = reason != DispatchReason::yielded || thread.is_queueing_unconfined;
  if (is_body(runnable)) {
    // Only the test's thread may control the clock.
    if (!loop_.needs_calling_thread()) return loop_.dispatch(runnable, reason);
    if (joins_queue) return queue_body(runnable, reason);
    // A yield goes behind those that its turn has set aside.
    if (body_pause_ && body_pause_ == thread.unconfined_pause) {
      UnconfinedPause::begin_holding();
      queue_body(runnable, reason);
      return body_pause_->end_holding();
    }
  }
  if (joins_queue) return dispatchers::unconfined().executor().dispatch(runnable, reason);
  // The later children of a when_all wait until the coroutine that is running has suspended.
  if (Activation::running_here()) return loop_.dispatch(runnable, reason);
  go_on_after_yield(runnable);
}

}  // namespace galpi::detail
