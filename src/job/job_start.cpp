// How a job enters the tree and begins.

#include <mutex>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/roots.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/job/detail/job_node.hpp>
#include <galpi/platform/compiler.hpp>

#include "blocking.hpp"
#include "core/process_state.hpp"

namespace galpi::detail {

Context JobNode::extend_context(Coroutine& outer, const Context& extra) {
  if (outer.is_job()) {
    auto& job = static_cast<JobNode&>(outer);
    if (job.is_completed() && !job.is_bodiless) {
      throw Misuse(
          "this Scope's job has completed, so nothing can be launched in it. Work that outlives a "
          "scope belongs in a CoroutineScope");
    }
    if (Executor* executor = extra.executor()) notice_executor(*executor);
  }
  return outer.context() + extra;
}

GALPI_ALWAYS_INLINE inline void JobNode::attach_inline(Coroutine& outer, Context&& context,
                                                       std::source_location where) noexcept {
  launched_at_ = where;
  if (context.empty()) {
    borrow_context(outer);
  } else {
    own_context(std::move(context));
  }
  if (is_shielded || outer.is_cleanup()) [[unlikely]] {
    set_flag(cleanup);
    if (is_shielded) note_cleanup(*this);
  }
  const auto cancel_from_birth = [this](CancelReason* reason) {
    if (reason) keep_reason(*reason);
    set_cancelling();
    interrupt();
  };
  if (!outer.is_job()) {
    if (outer.is_cancelling() && !is_shielded) cancel_from_birth(nullptr);
    return enter_roots();
  }
  auto& parent = static_cast<JobNode&>(outer);
  std::unique_lock lock(parent.lock_);
  if (parent.has(sealed)) [[unlikely]] {
    keep_context();
    lock.unlock();
    cancel_from_birth(parent.kept_reason());
    return enter_roots();
  }
  if (parent.is_cancelling()) [[unlikely]] {
    set_mark(visited);
    parent.clear(kept_children);
    if (!is_shielded) cancel_from_birth(parent.kept_reason());
    if (!is_scope && parent.has(timed_out)) parent.set(cut_child);
  }
  parent_ = &parent;
  parent.children_.push_back(*this);
  if (!is_scope && !parent.has_flag(has_launched)) parent.set_flag(has_launched);
  lock.unlock();
  if (parent.is_watched()) [[unlikely]] {
    parent.share_watches_with(*this);
  }
}

void JobNode::attach(Coroutine& outer, Context&& context, std::source_location where) noexcept {
  attach_inline(outer, std::move(context), where);
}

void JobNode::launch(JobNode& parent, Context&& context, CoroutineStart how,
                     std::source_location where) noexcept {
  owners_.reset(2);
  const bool checks = how == CoroutineStart::dispatched || how == CoroutineStart::lazy;
  set_step(checks ? Step::start_checked : Step::start);
  if (how != CoroutineStart::lazy) mark_started();
  add_first_launch_handle();
  attach_inline(parent, std::move(context), where);
  // A body's own frame needs no note of what it launches: it waits for all the job's children.
  Coroutine* const launcher = Activation::running_here();
  const Frame* const frame = launcher ? launcher->innermost_frame() : nullptr;
  if (frame && (launcher != &parent || frame->caller()) && launcher->is_job()) [[unlikely]] {
    borrow_from(static_cast<JobNode&>(*launcher), parent);
  }
  if (how == CoroutineStart::undispatched) {
    run_here();
  } else if (how != CoroutineStart::lazy) {
    dispatch(DispatchReason::started);
  } else if (is_cancelling()) {
    end_body(false);
  }
}

void JobNode::open(Context context, std::source_location where) noexcept {
  launched_at_ = where;
  own_context(std::move(context));
  mark_started();
  // The tree has no share in it until it completes, so one that never does is freed all the same.
  if (!is_only_result()) enter_roots();
}

void JobNode::enter_roots() noexcept {
  Roots& roots = process_state().roots;
  const std::lock_guard lock(roots.lock);
  roots.jobs.push_back(*this);
}

void JobNode::leave_roots() noexcept {
  Roots& roots = process_state().roots;
  const std::lock_guard lock(roots.lock);
  roots.jobs.remove(*this);
}

bool JobNode::start_lazy() noexcept {
  {
    const std::lock_guard lock(lock_);
    if (has(started) || is_cancelling()) return false;
    set(started);
  }
  dispatch(DispatchReason::started);
  return true;
}

}  // namespace galpi::detail
