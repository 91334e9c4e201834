// How a lane goes from child to child in the resume loop, and ends.

#include <galpi/job/detail/lane.hpp>

#include <algorithm>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/errors.hpp>

namespace galpi::detail {

Lane::Lane(GroupScope& scope, Lane* outer) noexcept
    : JobNode({.has_cleanup = true, .is_in_group = true}),
      scope_(scope),
      root_(outer ? outer->root_ : *this),
      outer_(outer),
      chain_depth_(outer ? static_cast<std::uint16_t>(outer->chain_depth_ + 1) : 0) {
  set_flag(lane_flag);
  mark_started();
}

Presence Lane::presence() const noexcept {
  return scope_.presence() == Presence::idle ? Presence::idle : Presence::steady;
}

Lane& Lane::make_with_scope(Coroutine& caller, Lane* outer, std::source_location where) {
  Context context = context_within(caller, {});
  auto scope = std::make_unique<GroupScope>(caller, outer ? &outer->scope_ : nullptr);
  Lane& lane = *new Lane(*scope.get(), outer);
  // An outermost scope is never idle. The caller's frames hold still from here on.
  scope->holds_caller_.store(!outer, std::memory_order_relaxed);
  scope->attach(caller, std::move(context), where);
  lane.attach(*scope, {}, where);
  // A closed loop runs cleanup on whichever thread resumes it.
  lane.is_confined_ = lane.is_confined_to_thread() && !lane.is_cleanup();
  scope.release()->close();
  return lane;
}

Lane& Lane::make_inner(std::source_location where) {
  Lane& inner = make_with_scope(*this, this, where);
  const std::lock_guard lock(root_.chain_lock_);
  inner_ = &inner;
  return inner;
}

void Lane::suspend_caller(std::uint32_t index, std::uint32_t count, Stage stage) noexcept {
  part_ = scope_.call_.load(std::memory_order_relaxed);
  index_ = index;
  end_at_start_ = count;
  has_open_child_ = stage == Stage::begun;
  if (stage == Stage::not_begun) set_step(Step::start_later);
  leave_native_stack();
  Coroutine& caller = scope_.caller_;
  caller.wait_for_scope(*this, Step::enter_scope);
  scope_.holds_caller_.store(true, std::memory_order_release);
  this_thread_state().innermost->set_running(&caller);
}

void Lane::fail_child(std::uint32_t index, std::uint32_t count, Stage stage) noexcept {
  capture_exception();
  suspend_caller(index, count, stage);
}

Frame& Lane::make_body() {
  if (!part_) {  // It was assigned its children, and begins now.
    part_ = &scope_.call_.load(std::memory_order_relaxed)->part_from(index_);
    if (second_child_ < end_at_start_) publish({second_child_, end_at_start_});
  }
  has_open_child_ = true;
  return part_->start_child(*this, index_);
}

ChildRange Lane::claim_batch(Pace& pace) noexcept {
  // A batch is long enough to hide its claim, and short enough for thieves and for cancellation.
  constexpr auto longest_time = std::chrono::microseconds(50);
  constexpr std::uint32_t largest = 2048;
  constexpr std::uint32_t least_batches_left = 16;

  const ChildRange left = ChildRange::unpack(unclaimed_.load(std::memory_order_relaxed));
  if (left.empty()) return {};
  const std::uint32_t most = std::min((left.end - left.first) / least_batches_left, largest);
  if (most <= 1) {
    pace.size = 1;
  } else {
    const auto now = std::chrono::steady_clock::now();
    const bool was_quick = now - std::exchange(pace.began, now) < longest_time;
    pace.size = std::clamp(was_quick ? pace.size * 2 : pace.size / 4, 1U, most);
  }
  const ChildRange before = claim(pace.size);
  return {before.first, std::min(before.end, before.first + pace.size)};
}

Coroutine* Lane::on_body_end(Ending ending) noexcept {
  if (ending == Ending::returned && is_reusable()) ending = end_child();
  if (ending == Ending::returned && is_reusable()) {
    const ChildRange unclaimed =
        end_at_start_ == index_ + 1 ? ChildRange{index_ + 1, index_ + 1} : claim();
    if (!unclaimed.empty()) return go_on_with(unclaimed.first);
    if (outer_ && unclaimed.end == end_at_start_) return go_idle();
  }
  const ChildRange rest = leave_chain();
  if (ending == Ending::returned && !is_cancelling() && !rest.empty()) pass_on(rest);
  return JobNode::on_body_end(ending);
}

Ending Lane::end_child() noexcept try {
  if (std::exchange(has_open_child_, false)) part_->end_child(index_, true);
  return Ending::returned;
} catch (...) {
  capture_exception();
  return has_error() ? Ending::threw : Ending::unwound;
}

Coroutine* Lane::go_on_with(std::uint32_t index) noexcept {
  index_ = index;
  const bool gives_way = this_thread_state().innermost->spend_budget(*this);
  set_step(gives_way ? Step::start_later : Step::start_checked);
  return this;
}

Coroutine* Lane::go_idle() noexcept {
  outer_->look_inside([this](const auto& /*children*/) {
    scope_.holds_caller_.store(false, std::memory_order_relaxed);
    scope_.call_.store(nullptr, std::memory_order_relaxed);
  });
  outer_->set_step_after_scope(Step::resume);
  return outer_;
}

// Gives the children that nobody will claim now.
ChildRange Lane::leave_chain() noexcept {
  const ChildRange rest = ChildRange::unpack(unclaimed_.exchange(0));
  root_.chain_lock_.lock();
  if (outer_) outer_->inner_ = nullptr;
  Lane* idle = std::exchange(inner_, nullptr);
  root_.chain_lock_.unlock();
  // Each waits for the next, and the last completes them all.
  while (idle) std::exchange(idle, idle->inner_)->close();
  return rest;
}

void Lane::pass_on(ChildRange children) noexcept try {
  Lane& next = *new Lane(scope_, nullptr);
  next.enter_as_stolen();
  next.assign(children);
  next.dispatch(DispatchReason::started);
} catch (const std::bad_alloc&) {
  scope_.fail({std::current_exception(), {}});
}

void Lane::clean_up() noexcept {
  if (is_stolen_) scope_.outermost_.stolen_lanes_.fetch_sub(1, std::memory_order_relaxed);
  try {
    if (has_open_child_) part_->end_child(index_, has_value());
  } catch (const Cancelled&) {
    scope_.lose_child(false);
  } catch (...) {
    scope_.fail({current_error(), {}});
  }
  if (is_cancelling() && !failure()) scope_.lose_child(was_rejected());
}

void Lane::on_giving_way() noexcept { root_.has_given_way_.store(true, std::memory_order_relaxed); }

}  // namespace galpi::detail
