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

// A closed loop runs a cleanup on whichever thread resumes it.
void Lane::note_if_confined() noexcept { is_confined_ = is_confined_to_thread() && !is_cleanup(); }

Lane& Lane::make_with_scope(Coroutine& caller, Lane* outer, std::source_location where) {
  Context context = context_within(caller, {});
  auto scope = std::make_unique<GroupScope>(caller, outer ? &outer->scope_ : nullptr);
  Lane& lane = *new Lane(*scope.get(), outer);
  // An outermost scope is never idle. The caller's frames hold still from here on.
  scope->holds_caller_.store(!outer, std::memory_order_relaxed);
  scope->attach(caller, std::move(context), where);
  lane.attach(*scope, {}, where);
  lane.note_if_confined();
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
  stage_ = stage;
  if (stage == Stage::not_begun) set_step(Step::start_checked);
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

void Lane::enter_with(ChildRange children, bool starts_at_once) noexcept {
  starts_at_once_ = starts_at_once;
  assign(children);
  attach(scope_, {}, scope_.launched_at());
  note_if_confined();
}

void Lane::assign(ChildRange children) noexcept {
  set_step(Step::start_checked);
  index_ = children.first;
  end_at_start_ = children.end;
}

Frame& Lane::make_body() {
  if (!part_) {
    part_ = &scope_.call_.load(std::memory_order_relaxed)->part_from(index_);
    if (index_ + 1 < end_at_start_) publish({index_ + 1, end_at_start_});
  }
  stage_ = Stage::begun;
  return part_->start_child(*this, index_);
}

void Lane::claim_batch(Batch& batch) noexcept {
  // A batch is long enough to hide its claim, and short enough for an event loop's other work.
  constexpr auto longest_time = std::chrono::microseconds(50);
  constexpr std::uint32_t largest = 1024;
  constexpr std::uint32_t least_batches_left = 16;

  const ChildRange left = ChildRange::unpack(unclaimed_.load(std::memory_order_relaxed));
  if (left.empty()) {
    batch.first = batch.end;
    return;
  }
  const std::uint32_t most = std::min((left.end - left.first) / least_batches_left, largest);
  if (most <= 1) {
    batch.size = 1;
  } else {
    const auto now = std::chrono::steady_clock::now();
    const bool was_quick = now - std::exchange(batch.began, now) < longest_time;
    batch.size = was_quick ? std::min(batch.size * 2, most) : 1;
  }
  const ChildRange before = claim(batch.size);
  batch.first = batch.claimed_from = before.first;
  batch.end = std::min(before.end, before.first + batch.size);
}

void Lane::give_back(Batch& batch) noexcept {
  unclaimed_.fetch_sub(batch.claimed_from + std::exchange(batch.size, 1) - batch.first);
  batch.end = batch.first;
  if (!root_.has_steal_job_.load()) root_.queue_steal_job();
}

Coroutine* Lane::on_body_end(Ending ending) noexcept {
  if (ending == Ending::returned && is_reusable()) ending = end_child();
  if (ending == Ending::returned && is_reusable()) {
    if (Coroutine* const next = go_on()) return next;
  }
  GroupCall* const call = scope_.call_.load(std::memory_order_relaxed);
  const ChildRange rest = leave_chain();
  if (stage_ == Stage::not_begun) call->drop_children({index_, part_ ? index_ + 1 : end_at_start_});
  const bool succeeds = ending == Ending::returned && !is_cancelling();
  if (!rest.empty() && !(succeeds && pass_on(rest))) call->drop_children(rest);
  return JobNode::on_body_end(ending);
}

Ending Lane::end_child() noexcept try {
  if (std::exchange(stage_, Stage::ended) == Stage::begun) part_->end_child(index_, true);
  return Ending::returned;
} catch (...) {
  capture_exception();
  return has_error() ? Ending::threw : Ending::unwound;
}

// After a child. Gives what runs next, or null if the lane is to end.
Coroutine* Lane::go_on() noexcept {
  if (this_thread_state().innermost->spend_budget(*this)) {
    give_way(nullptr);  // With no frame, it then comes back here.
    return this;
  }
  const bool was_last = index_ + 1 == end_at_start_;
  const ChildRange unclaimed = was_last ? ChildRange{end_at_start_, end_at_start_} : claim();
  if (unclaimed.empty()) return unclaimed.end == end_at_start_ && go_idle() ? outer_ : nullptr;
  index_ = unclaimed.first;
  stage_ = Stage::not_begun;
  set_step(Step::start_checked);
  return this;
}

bool Lane::go_idle() noexcept {
  if (!outer_) return false;
  bool may_be_listed = false;
  outer_->look_inside([&](const auto& /*children*/) {
    may_be_listed = outer_->has_flag(is_exposed);
    if (may_be_listed) return;
    scope_.holds_caller_.store(false, std::memory_order_relaxed);
    scope_.call_.store(nullptr, std::memory_order_relaxed);
  });
  if (!may_be_listed) outer_->set_step_after_scope(Step::resume);
  return !may_be_listed;
}

// Gives the children that nobody will claim now.
ChildRange Lane::leave_chain() noexcept {
  const ChildRange rest = ChildRange::unpack(unclaimed_.exchange(0));
  root_.chain_lock_.lock();
  if (outer_) outer_->inner_ = nullptr;
  Lane* idle = std::exchange(inner_, nullptr);
  root_.chain_lock_.unlock();
  // Each waits for the next, and the last completes them all.
  while (idle) {
    idle->part_ = nullptr;
    idle->stage_ = Stage::ended;
    std::exchange(idle, idle->inner_)->close();
  }
  return rest;
}

bool Lane::pass_on(ChildRange children) noexcept try {
  Lane& next = *new Lane(scope_, nullptr);
  next.enter_with(children, starts_at_once_);
  next.dispatch(DispatchReason::started);
  return true;
} catch (const std::bad_alloc&) {
  scope_.fail({std::current_exception(), {}});
  return false;
}

void Lane::clean_up() noexcept {
  try {
    if (stage_ == Stage::begun) part_->end_child(index_, has_value());
  } catch (const Cancelled&) {
    scope_.lose_child(false, cancel_reason());
  } catch (...) {
    scope_.fail({current_error(), {}});
  }
  if (part_) part_->release();
  if (is_cancelling() && !failure()) scope_.lose_child(was_rejected(), cancel_reason());
}

void JobNode::expose() noexcept {
  if (!is_lane() || has_flag(is_exposed)) return;
  const std::lock_guard lock(lock_);
  set_flag(is_exposed);
}

}  // namespace galpi::detail
