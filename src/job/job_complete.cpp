// How a job completes, and its parent after it.

#include <atomic>
#include <mutex>
#include <new>
#include <utility>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/unconfined.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/job/detail/job_node.hpp>
#include <galpi/job/exception_handler.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/support/place.hpp>

#include "core/thread_record.hpp"
#include "job_extras.hpp"

namespace galpi::detail {
namespace {

UnhandledError make_report(const Failure& failure, const JobNode& job) noexcept {
  UnhandledError report{failure.hand_out(), job.context(), job.launched_at()};
  auto calls = failure.calls.places();
  if (!calls.empty() && is_same_place(calls.back(), report.launched_at)) {
    calls = calls.first(calls.size() - 1);
  }
  try {
    report.calls.assign(calls.begin(), calls.end());
  } catch (const std::bad_alloc&) {
    // The error is reported all the same.
  }
  return report;
}

void handle_error(const Failure& failure, const JobNode& job) noexcept {
  const UnhandledError report = make_report(failure, job);
  const auto* const handler = report.context.get<CoroutineExceptionHandler>();
  if (!handler) return report_unhandled_error(report);
  const Failure* const outer = std::exchange(this_thread_record().handled_failure, &failure);
  std::exception_ptr of_handler;
  try {
    (*handler)(report.context, report.error);
  } catch (...) {
    of_handler = current_error();
  }
  this_thread_record().handled_failure = outer;
  if (!of_handler) return;
  add_suppressed(report.error, of_handler);
  report_unhandled_error(report);
}

/// Shows run_test that this thread is still at work for a job, which may be in no tree by then.
class TellingListeners {
 public:
  TellingListeners() = default;
  TellingListeners(const TellingListeners&) = delete;
  ~TellingListeners() {
    if (flag_) flag_->store(false, std::memory_order_release);
  }

  /// Before the job is marked as completed, which then publishes the flag.
  void begin() noexcept {
    std::atomic<bool>& flag = this_thread_record().tells_listeners;
    if (flag.load(std::memory_order_relaxed)) return;
    flag.store(true, std::memory_order_relaxed);
    flag_ = &flag;
  }

 private:
  std::atomic<bool>* flag_ = nullptr;
};

}  // namespace

void JobNode::release_rare_parts() noexcept {
  if (has(unclaimed) && !has(observed)) {
    report_unhandled_error(make_report(failure_with_note(), *this));
  }
  if (const JobExtras* const existing = existing_extras()) {
    destroy_objects();
    delete existing;
  }
}

GALPI_ALWAYS_INLINE inline bool JobNode::needs_settling() const noexcept {
  return has_cleanup || existing_extras() || (is_cancelling() && (holds_task || failure_));
}

Coroutine* JobNode::on_body_end(Ending ending) noexcept {
  if (ending != Ending::returned) [[unlikely]] {
    take_body_failure(ending);
    return end_body(false);
  }
  lock_.lock();
  if (is_scope || !children_.empty() || !listeners_.empty() || needs_settling()) {
    return end_body_locked(true);
  }
  // Most jobs have nobody to wait for, and nobody but their parent to tell.
  set(body_done | returned | sealed | completed);
  lock_.unlock();
  JobNode* const finished_parent = leave_parent();
  const JobNode* const whose_body_ends = is_in_group ? finished_parent : nullptr;
  release();
  if (!finished_parent) return nullptr;
  finished_parent->lock_.lock();
  return finished_parent->complete_upwards(whose_body_ends);
}

GALPI_NOINLINE void JobNode::take_body_failure(Ending ending) noexcept {
  if (ending == Ending::threw) {
    const std::exception_ptr error = take_error();
    const RecentErrors* const recent = recent_errors();
    fail({error, recent ? recent->note_of(error) : ErrorNote(), CallTrail::of(error)});
  } else {
    note_interruption();
    if (!is_cancelling()) cancel();
  }
}

Coroutine* JobNode::end_body(bool with_value) noexcept {
  lock_.lock();
  return end_body_locked(with_value);
}

// It releases lock_.
GALPI_ALWAYS_INLINE inline Coroutine* JobNode::end_body_locked(bool with_value) noexcept {
  if (has(body_done)) {
    lock_.unlock();
    return nullptr;
  }
  set(with_value ? body_done | returned : body_done);
  if (is_bodiless) retain();  // The tree's share.
  if (join_oldest_child()) {
    lock_.unlock();
    return nullptr;
  }
  return complete_upwards(is_in_group ? parent_ : this);
}

bool JobNode::reserve_outcome() noexcept {
  const std::lock_guard lock(lock_);
  if (has(body_done) || is_cancelling()) return false;
  set(body_done | sealed);
  retain();  // The tree's share.
  return true;
}

void JobNode::complete_with(const std::exception_ptr& error) noexcept {
  Failure failure{error, error ? ErrorNote::of(error) : ErrorNote()};
  lock_.lock();
  if (error) {
    failure_ = error;
    add_later_errors(failure);
    set_cancelling();
    set(failed_first);
  } else {
    set(returned);
  }
  complete_upwards(nullptr);
}

// Under lock_. With no child left, it seals the job and returns false.
GALPI_ALWAYS_INLINE inline bool JobNode::join_oldest_child() noexcept {
  if (JobNode* oldest = children_.front()) {
    oldest->set_mark(joined);
    return true;
  }
  set(sealed);
  return false;
}

// Entered sealed and under lock_, which it releases. Completes this job and each ancestor that was
// waiting only for it. Returns the caller of a scope if that is to run on at once.
Coroutine* JobNode::complete_upwards(const JobNode* whose_body_ends) noexcept {
  TellingListeners telling;  // It outlasts the batch, which runs what the listeners wake.
  UnconfinedBatch batch;
  IntrusiveList<JobNode> with_late_listeners;
  Coroutine* next = nullptr;
  for (JobNode* job = this;;) {
    if (job->needs_settling()) {
      job->lock_.unlock();
      batch.begin();
      job->settle();
      job->lock_.lock();
    }
    bool has_listeners = !job->listeners_.empty();
    if (has_listeners) telling.begin();
    job->set(completed);
    if (has_listeners) {
      batch.begin();
      // Before the job leaves its parent, so that a callback cannot outlive the enclosing scope.
      const Activation inside(job);
      has_listeners = job->notify_listeners_locked(JobListener::Turn::before_parent);
    } else {
      job->lock_.unlock();
    }
    JobNode* const finished_parent = job->leave_parent();
    if (job->is_scope) {
      next = job->return_to_caller(job == whose_body_ends);
    } else if (has_listeners) {
      with_late_listeners.push_front(*job);
    } else {
      job->release();
    }
    if (!finished_parent) break;
    job = finished_parent;
    job->lock_.lock();
  }
  while (JobNode* job = with_late_listeners.pop_front()) {
    job->notify_listeners(JobListener::Turn::after_parent);
    job->release();
  }
  return next;
}

void JobNode::settle() noexcept {
  const Activation inside(this);
  if (!is_bodiless) destroy_objects();
  if (has_cleanup || holds_task) clean_up();
  if (failure_ && !is_scope) pass_on_failure();
}

void JobNode::pass_on_failure() noexcept {
  if (tells_parent()) {
    parent_->fail(failure_with_note());
    if (!parent_->is_bodiless) return;  // A CoroutineScope has nobody to pass it to.
  }
  if (is_deferred) {
    keep_context();
    const std::lock_guard lock(lock_);
    set(unclaimed);
  } else if (!is_bodiless) {
    handle_error(failure_with_note(), *this);
  }
}

// Returns the parent if it was waiting only for this child, and is now sealed.
GALPI_ALWAYS_INLINE inline JobNode* JobNode::leave_parent() noexcept {
  if (!parent_) {
    if (!is_only_result()) leave_roots();
    return nullptr;
  }
  const std::lock_guard lock(parent_->lock_);
  parent_->children_.remove(*this);
  set_mark(departed);
  return has_mark(joined) && !parent_->join_oldest_child() ? parent_ : nullptr;
}

}  // namespace galpi::detail
