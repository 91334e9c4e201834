// Listening to a job, and looking at it.

#include <mutex>

#include <galpi/job/detail/job_node.hpp>

#include "job_extras.hpp"

namespace galpi::detail {

bool JobNode::add_listener(JobListener& listener, JobEvent event) noexcept {
  using Turn = JobListener::Turn;
  const std::lock_guard lock(lock_);
  if (has(completed)) return false;
  if (event == JobEvent::cancelling) {
    if (is_cancelling()) return false;
    listener.turn_ = Turn::on_cancelling;
    listeners_.push_front(listener);
  } else {
    listener.turn_ = has_mark(joined) ? Turn::after_parent : Turn::before_parent;
    listeners_.push_back(listener);
  }
  return true;
}

bool JobNode::remove_listener(JobListener& listener) noexcept {
  const std::lock_guard lock(lock_);
  if (!listener.is_linked()) return false;
  listeners_.remove(listener);
  return true;
}

// The list is sorted by turn. Returns true if listeners of a later turn are left.
bool JobNode::notify_listeners(JobListener::Turn last_turn) noexcept {
  for (bool more = true; more;) {
    HeldLock lock(lock_);
    JobListener* const listener = listeners_.front();
    if (!listener || listener->turn_ > last_turn) return listener != nullptr;
    listeners_.remove(*listener);
    more = !listeners_.empty();
    listener->on_job_event(lock);
  }
  return false;
}

bool JobNode::has_error_for_await() const noexcept {
  return has(failed_first) || (has(completed) && failure_);
}

Failure JobNode::failure_with_note() noexcept {
  const JobExtras* const existing = existing_extras();
  const std::lock_guard lock(lock_);
  return {failure_, existing ? existing->failure_note : ErrorNote()};
}

void JobNode::mark_observed() noexcept {
  const std::lock_guard lock(lock_);
  set(observed);
}

Result<> JobNode::outcome() noexcept {
  if (!failure_) return is_cancelling() ? Result<>::cancelled() : Result<>::success();
  mark_observed();
  return Result<>(failure_with_note());
}

std::vector<Ref<JobNode>> JobNode::children(bool even_completed) {
  std::vector<Ref<JobNode>> children;
  const std::lock_guard lock(lock_);
  for (JobNode* child = children_.front(); child; child = children_.after(*child)) {
    if (child->presence() == Presence::idle) continue;
    if (even_completed || !child->is_completed()) children.push_back(Ref<JobNode>::share(child));
  }
  return children;
}

void JobNode::note_handle() noexcept {
  if (!is_lane() || has_flag(has_handle)) return;
  const std::lock_guard lock(lock_);
  set_flag(has_handle);
}

void JobNode::on_giving_way() noexcept {
  JobNode* job = this;
  while (job->is_scope && job->parent_) job = job->parent_;
  if (job->is_lane()) job->on_giving_way();
}

Context JobNode::context_while_incomplete() {
  const std::lock_guard lock(lock_);
  return has(completed) ? Context() : context();
}

}  // namespace galpi::detail
