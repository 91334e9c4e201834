// How a group of children begins in the resume loop, and returns to its caller.

#include <exception>
#include <new>
#include <string>

#include <galpi/core/errors.hpp>
#include <galpi/job/detail/lane.hpp>
#include <galpi/job/detail/scope_call.hpp>
#include "turn_queue.hpp"

namespace galpi::detail {
namespace {

// explore() orders jobs, so each child gets one at once, up to this many.
constexpr std::uint32_t most_explored = 1024;

// Up to this size, a loop is likelier to be a set of workers than to be over data.
constexpr std::uint32_t longest_loop_of_workers = 32;

}  // namespace

bool GroupCall::run_in_loop(Frame& frame, std::uint32_t count) {
  const Caller waiting(frame);
  if (count == 0) return waiting.check() || (waiting.spend_budget() && waiting.yield());
  Coroutine& caller = frame.coroutine();
  Lane* outer = caller.is_lane() ? static_cast<Lane*>(&caller) : nullptr;
  if (outer && (outer->chain_depth_ == Lane::longest_chain || caller.is_explored()))
    outer = nullptr;
  Lane& lane = !outer          ? Lane::make_with_scope(caller, nullptr, frame.location())
               : outer->inner_ ? *outer->inner_
                               : outer->make_inner(frame.location());
  if (caller.is_explored()) {
    lane.open(*this, 1, frame.location());
    lane.spread_for_explore(count);
    caller.wait_for_scope(lane, Step::dispatch_scope);
  } else {
    if (!outer) lane.starts_at_once_ = !is_loop() || count <= longest_loop_of_workers;
    lane.open(*this, count, frame.location());
    lane.suspend_caller(0, count, Lane::Stage::not_begun);
  }
  return true;
}

// This lane has not begun, and so keeps the scope open while the others are dispatched.
void Lane::spread_for_explore(std::uint32_t count) noexcept {
  assign({0, 1});
  for (std::uint32_t index = 1; index < count; ++index) {
    const std::uint32_t end = index < most_explored ? index + 1 : count;
    if (!pass_on({index, end}) || end == count) return;
  }
}

void GroupCall::throw_failure() const { throw_failure_of(*failed_scope_); }

void GroupCall::throw_too_many(std::uint64_t count) {
  throw Misuse("when_all, parallel_for and parallel_reduce take at most " +
               std::to_string(most_children) + " children that can suspend, but got " +
               std::to_string(count) + ". Give each child several elements");
}

void GroupCall::throw_awaited_twice() {
  throw Misuse(
      "this when_all, parallel_for or parallel_reduce has already been awaited; call it again");
}

GroupScope::GroupScope(Coroutine& caller, GroupScope* outer) noexcept
    : JobNode({.is_scope = true}), caller_(caller), outermost_(outer ? outer->outermost_ : *this) {
  mark_started();
}

GroupScope::~GroupScope() {
  if (TurnQueue* const queue = turn_queue_.load(std::memory_order_acquire)) queue->release();
}

Presence GroupScope::presence() const noexcept {
  if (holds_caller_.load(std::memory_order_acquire)) return Presence::steady;
  return call_.load(std::memory_order_relaxed) ? Presence::passing : Presence::idle;
}

Frame& GroupScope::make_body() { std::terminate(); }  // It is never dispatched.

Coroutine* GroupScope::return_to_caller(bool as_body_ends) noexcept {
  const auto self = Ref<JobNode>::adopt(this);
  GroupCall* const call = call_.load(std::memory_order_relaxed);
  if (!call) return nullptr;
  if (failure()) call->failed_scope_ = self;
  return resume_caller_of_scope(
      *this, caller_,
      {.as_body_ends = as_body_ends, .is_elsewhere = false, .was_rejected = was_rejected()});
}

// As await_all does for a Deferred that is cancelled.
void GroupScope::lose_child(bool was_rejected, std::string_view reason) noexcept try {
  if (was_rejected) return on_rejected();
  if (catch_up_with_cancellation()) return;
  const char* const what = "a child that was to give a result was cancelled";
  fail({std::make_exception_ptr(make_abandoned(what, reason, launched_at())), {}});
} catch (const std::bad_alloc&) {
  fail({std::current_exception(), {}});
}

}  // namespace galpi::detail
