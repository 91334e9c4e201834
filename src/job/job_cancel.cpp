// How cancellation goes down the tree, and errors up.

#include <mutex>

#include <galpi/core/detail/unconfined.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/job/detail/job_node.hpp>

namespace galpi::detail {

bool JobNode::cancel_with(const std::exception_ptr& error, State reason) noexcept {
  UnconfinedBatch batch;
  // Once it has a cause the job may complete on another thread, and a handler may drop the handle
  // through which this was called.
  auto job = Ref<JobNode>::share(this);
  Cancelling found = record_cause(error, reason);
  if (!found.is_first) return false;
  batch.begin();
  while (found.is_first) {
    if (found.has_children || found.has_listeners) doom_upwards(found.parent_to_tell);
    job->cancel_subtree(found);
    if (!found.parent_to_tell) break;
    job = std::move(found.parent_to_tell);
    found = job->record_cause(error, 0);
  }
  return true;
}

JobNode::Cancelling JobNode::record_cause(const std::exception_ptr& error, State reason) noexcept {
  std::unique_lock lock(lock_);
  if (has(sealed)) return {};
  if (error && failure_) {
    lock.unlock();
    add_suppressed(failure_, error);
    return {};
  }
  if (error) failure_ = error;
  if (is_cancelling()) return {};
  // For readers without the lock: a cancelled job shows its timeout, and a failed one is cancelled.
  set(reason);
  set_cancelling();
  if (error) set(failed_first);
  return {.is_first = true,
          .has_listeners = !listeners_.empty(),
          .has_children = !children_.empty(),
          .parent_to_tell = Ref<JobNode>::share(error && tells_parent() ? parent_ : nullptr)};
}

// A failed job's children are cancelled before its parent is told. Whoever misses them meanwhile
// must not fail the parent first, with an Abandoned that hides the real error.
void JobNode::doom_upwards(Ref<JobNode> job) noexcept {
  while (job) {
    std::unique_lock lock(job->lock_);
    if (job->has(sealed | doomed) || job->is_cancelling()) return;
    job->set(doomed);
    auto next = Ref<JobNode>::share(job->tells_parent() ? job->parent_ : nullptr);
    lock.unlock();
    job = std::move(next);
  }
}

// From the top down, since a scope in between would otherwise succeed without its child.
bool JobNode::catch_up_with_cancellation() noexcept {
  const auto is_reached = [](const JobNode* job) {
    return job->is_cancelling() || job->has(doomed);
  };
  while (!is_reached(this)) {
    JobNode* next = this;
    while (!next->is_shielded && next->parent_ && !is_reached(next->parent_)) next = next->parent_;
    if (next->is_shielded || !next->parent_) return false;
    next->cancel();
    if (next == this) break;
  }
  return true;
}

// Depth first, holding a share of each job on the path, so that the way back up stays valid.
void JobNode::cancel_subtree(const Cancelling& found) noexcept {
  const auto enter = [](JobNode& job, const Cancelling& cancelling) {
    if (cancelling.has_listeners) job.notify_listeners(JobListener::Turn::on_cancelling);
    return cancelling.has_children;
  };
  JobNode* job = this;
  bool may_have_children = enter(*this, found);
  for (;;) {
    if (JobNode* child = may_have_children ? job->next_child_to_cancel() : nullptr) {
      if (const Cancelling below = child->record_cause(nullptr, 0); below.is_first) {
        job = child;
        may_have_children = enter(*child, below);
      } else {
        child->release();
      }
      continue;
    }
    job->stop_body();
    if (job == this) return;
    std::exchange(job, job->parent_)->release();
    may_have_children = true;
  }
}

// Children come and go during the walk, so the ring itself is the cursor: each one visited goes to
// the back, and a full turn restores the order. The caller gets a share of the child.
JobNode* JobNode::next_child_to_cancel() noexcept {
  const std::lock_guard lock(lock_);
  for (JobNode* child = nullptr; (child = children_.front()) && !child->has_mark(visited);) {
    child->set_mark(visited);
    children_.rotate();
    if (child->is_shielded) continue;
    child->retain();
    return child;
  }
  return nullptr;
}

void JobNode::stop_body() noexcept {
  if (is_bodiless || !has(started)) {
    end_body(false);
  } else {
    interrupt();
  }
}

void JobNode::on_rejected() noexcept {
  lock_.lock();
  set(rejected);
  lock_.unlock();
  cancel();
}

}  // namespace galpi::detail
