// How cancellation goes down the tree, and errors up.

#include <mutex>
#include <new>

#include <galpi/core/detail/unconfined.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/job/detail/job_node.hpp>

#include "blocking.hpp"
#include "core/runtime_link.hpp"
#include "job_extras.hpp"

namespace galpi::detail {
namespace {

Ref<CancelReason> copy_reason(std::string_view reason) noexcept try {
  return Ref<CancelReason>::adopt(reason.empty() ? nullptr : new CancelReason(reason));
} catch (const std::bad_alloc&) {
  return {};  // The job is cancelled all the same.
}

}  // namespace

bool JobNode::cancel(std::string_view reason) noexcept {
  return cancel_with(nullptr, 0, copy_reason(reason).get());
}

bool JobNode::time_out(std::string_view reason) noexcept {
  const Ref<CancelReason> kept = copy_reason(reason);
  if (BlockedThread::serving() && put_off_timeout(kept.get())) [[unlikely]] {
    return false;
  }
  return cancel_with(nullptr, timed_out, kept.get());
}

bool JobNode::cancel_with(Failure* failure, State kind, CancelReason* reason) noexcept {
  UnconfinedBatch batch;
  // Once it has a cause the job may complete on another thread, and a handler may drop the handle
  // through which this was called.
  auto job = Ref<JobNode>::share(this);
  Cancelling found = record_cause(failure, kind, reason);
  if (!found.is_first) return false;
  batch.begin();
  while (found.is_first) {
    if (found.has_children || found.has_listeners) mark_ancestors_failing(found.parent_to_tell);
    job->cancel_subtree(found, reason);
    if (!found.parent_to_tell) break;
    job = std::move(found.parent_to_tell);
    Failure alone{failure->error, {}};  // Its note follows when the child completes.
    found = job->record_cause(&alone, 0, nullptr);
  }
  note_need(*job);
  return true;
}

JobNode::Cancelling JobNode::record_cause(Failure* failure, State kind,
                                          CancelReason* reason) noexcept {
  const std::lock_guard lock(lock_);
  if (has(sealed)) return {};
  if (failure) {
    if (!failure_) failure_ = failure->error;
    add_later_errors(*failure);
  }
  if (is_cancelling()) return {};
  // For readers without the lock: a cancelled job shows its timeout, and a failed one is cancelled.
  set(kind);
  if (reason) [[unlikely]] {
    keep_reason(*reason);
  }
  set_cancelling();
  if (failure) set(failed_first);
  return {.is_first = true,
          .has_listeners = !listeners_.empty(),
          .has_children = !children_.empty(),
          .parent_to_tell = Ref<JobNode>::share(failure && tells_parent() ? parent_ : nullptr)};
}

// Just before set_cancelling(), under lock_ or before any other thread can see the job.
void JobNode::keep_reason(CancelReason& reason) noexcept try {
  extras().cancel_reason = Ref<CancelReason>::share(&reason);
} catch (const std::bad_alloc&) {
  // It is cancelled all the same.
}

CancelReason* JobNode::kept_reason() const noexcept {
  const JobExtras* const existing = is_cancelling() ? existing_extras() : nullptr;
  return existing ? existing->cancel_reason.get() : nullptr;
}

std::string_view JobNode::cancel_reason() const noexcept {
  const CancelReason* const reason = kept_reason();
  return reason ? reason->text() : std::string_view();
}

// Under lock_.
void JobNode::add_later_errors(Failure& failure) noexcept try {
  const bool is_first_error = failure.error == failure_;
  // It may come by several ways, as from a child and through an await of that child.
  if (is_first_error && failure.calls.size() != 0 &&
      failure.calls.size() > extras().failure_calls.size()) {
    extras().failure_calls = failure.calls;
  }
  if (is_first_error && failure.note.empty()) return;
  extras().failure_note.add(failure_, failure.error, failure.note);
} catch (const std::bad_alloc&) {
  // The first error still gets through.
}

bool JobNode::is_being_cancelled() const noexcept {
  const JobNode* job = this;
  while (job && !job->is_cancelling()) job = job->is_shielded ? nullptr : job->parent_;
  return job != nullptr;
}

// A failed job's children are cancelled before its parent is told. Whoever misses them meanwhile
// must not fail the parent first, with an Abandoned that hides the real error.
void JobNode::mark_ancestors_failing(Ref<JobNode> job) noexcept {
  while (job) {
    std::unique_lock lock(job->lock_);
    if (job->has(sealed | failing) || job->is_cancelling()) return;
    job->set(failing);
    auto next = Ref<JobNode>::share(job->tells_parent() ? job->parent_ : nullptr);
    lock.unlock();
    job = std::move(next);
  }
}

// From the top down, since a scope in between would otherwise succeed without its child.
bool JobNode::catch_up_with_cancellation() noexcept {
  const auto is_reached = [](const JobNode* job) {
    return job->is_cancelling() || job->has(failing);
  };
  while (!is_reached(this)) {
    JobNode* next = this;
    while (!next->is_shielded && next->parent_ && !is_reached(next->parent_)) next = next->parent_;
    if (next->is_shielded || !next->parent_) return false;
    next->cancel_with(nullptr, 0, next->parent_->kept_reason());
    if (next == this) break;
  }
  return true;
}

// Depth first, holding a share of each job on the path, so that the way back up stays valid.
void JobNode::cancel_subtree(const Cancelling& found, CancelReason* reason) noexcept {
  const auto enter = [](JobNode& job, const Cancelling& cancelling) {
    if (cancelling.has_listeners) job.notify_listeners(JobListener::Turn::on_cancelling);
    return cancelling.has_children;
  };
  JobNode* job = this;
  bool may_have_children = enter(*this, found);
  for (;;) {
    if (JobNode* child = may_have_children ? job->next_child_to_cancel() : nullptr) {
      if (const Cancelling below = child->record_cause(nullptr, 0, reason); below.is_first) {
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
    if (has(timed_out) && !child->is_scope && !child->is_cancelling() && !child->has(sealed)) {
      set(cut_child);
    }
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
  set(is_cleanup() ? turned_away : turned_away | rejected);
  lock_.unlock();
  if (is_cleanup()) return note_cleanup(*this);
  cancel();
}

}  // namespace galpi::detail
