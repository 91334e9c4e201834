#include <galpi/job/detail/scope_call.hpp>

#include <galpi/core/errors.hpp>

#include "inline_scope.hpp"

namespace galpi::detail {

Coroutine* resume_caller_of_scope(JobNode& scope, Coroutine& caller, ScopeExit exit) noexcept {
  const bool is_queued = exit.is_elsewhere || !exit.as_body_ends;
  if (!scope.is_cancelling()) [[likely]] {
    caller.set_step_after_scope(is_queued ? Step::resume_checked : Step::resume);
  } else if (scope.failure()) {
    caller.set_step_after_scope(Step::deliver_error);
  } else if (scope.has_outrun_deadline() || (exit.was_rejected && exit.is_elsewhere)) {
    caller.set_step_after_scope(Step::resume_checked);  // To give the value, or throw Abandoned.
  } else {
    if (exit.was_rejected) caller.on_rejected();
    caller.set_step_after_scope(Step::unwind);
  }
  if (!is_queued) return &caller;
  if (exit.is_elsewhere && leave_caller_to_inline_entry(scope, caller)) return nullptr;
  caller.dispatch(DispatchReason::resumed);
  return nullptr;
}

void throw_scope_awaited_twice() {
  throw Misuse(
      "this scope has already been awaited, and its body is spent; call the builder again");
}

}  // namespace galpi::detail
