// The parts of cold flows that do not depend on the element's type.

#include <galpi/flow/flow.hpp>

#include <string>

#include <galpi/flow/lifecycle.hpp>
#include <galpi/flow/recover.hpp>
#include <galpi/flow/sources.hpp>
#include <galpi/flow/terminals.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/try_finally.hpp>

namespace galpi::detail {
namespace {

// The element has passed when it yields. Afterwards the flag tells Emit that a call has ended.
Task<> yield_after(Task<> rest, bool& is_inside) {
  co_await rest;
  is_inside = false;
  co_await yield();
  is_inside = true;
}

}  // namespace

SharedFlowPart::~SharedFlowPart() = default;

void SharedFlowPart::release() const noexcept {
  if (owners_.drop()) delete this;
}

void EmitGuard::admit(Caller caller) const {
  // First, since another coroutine may be on another thread, and must not read is_inside.
  if (!caller.acts_for(owner)) {
    throw Misuse(
        "a flow emitted from another coroutine or context than the one that collects it. To emit "
        "from several coroutines use channel_flow, and to change the context flows::flow_on");
  }
  if (ended_by) ended_by->value();
  if (is_inside) {
    throw Misuse(
        "a flow emitted after its collector had failed or stopped. Let what emit() throws pass, "
        "and handle the upstream's errors with flows::catch_error");
  }
}

bool EmitGuard::emit_with_care(Push push, void* emit, Caller caller) {
  admit(caller);
  if (caller.check()) return true;
  const bool is_batch_full = caller.id() == owner;
  const bool gives_way = is_batch_full ? budget.spend(caller) : caller.spend_budget();
  // The push comes first, or a cancellation that the yield lets in would destroy the element.
  is_inside = true;
  if (Task<> rest = push(emit); rest.valid()) {
    if (gives_way) rest = yield_after(std::move(rest), is_inside);
    return suspend_for(rest, caller);
  }
  is_inside = false;
  return gives_way && caller.yield();
}

bool EmitGuard::suspend_for(Task<>& rest, Caller caller) noexcept {
  return call.emplace(rest).suspend(caller);
}

void EmitGuard::resume_after_rest() {
  call->resume();
  is_inside = false;
}

Task<> clear_after(Task<> rest, bool& flag) {
  co_await rest;
  flag = false;
}

Task<> stop_upstream(bool& stopped, Task<> before) {
  if (before.valid()) co_await before;
  stopped = true;
  co_await unwind();
}

Task<> until_stopped(Task<> upstream, const bool& stopped) {
  const Result<> outcome = co_await outcome_of(upstream);
  if (outcome.is_cancelled() && stopped) co_return;
  co_await unwrap(outcome);
}

Task<std::exception_ptr> error_of_upstream(Task<> upstream, const bool& is_inside) {
  const Result<> outcome = co_await outcome_of(upstream);
  if (!outcome.is_failure() || is_inside) co_await unwrap(outcome);
  co_return outcome.error();
}

Task<> run_then_complete(Task<> upstream, Callback<Task<>(const Result<>&)> action) {
  const Result<> outcome = co_await outcome_of(upstream);
  if (outcome.is_success()) {
    co_await action(outcome);
  } else {
    co_await try_finally(unwrap(outcome), action(outcome));
  }
}

void require_positive(std::size_t count, const char* what) {
  refuse_negative(count, what);
  if (count == 0) throw Misuse(std::string(what) + " must be at least 1, but is 0");
}

void throw_empty_flow() {
  throw Misuse(
      "this flow has been moved from, or was never given a value. For one without elements, use "
      "flow_of<T>()");
}

void throw_collected_twice() {
  throw Misuse(
      "this flow has used up its range, and cannot be collected again. Make the range inside a "
      "flow() body, so that each collection gets a new one");
}

void throw_no_element(const char* terminal) {
  throw NoSuchElement(std::string("flows::") + terminal + " found no element");
}

void throw_second_element() { throw TooManyElements("flows::single found a second element"); }

}  // namespace galpi::detail
