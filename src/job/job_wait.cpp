#include <galpi/job/detail/job_wait.hpp>
#include <galpi/support/place.hpp>

#include <galpi/core/errors.hpp>
#include <galpi/job/deferred.hpp>

#include "core/user_code.hpp"

namespace galpi::detail {

namespace {

const char* why_no_result(const JobNode& job) noexcept {
  return job.was_abandoned() ? "every copy of the awaited CompletableDeferred was dropped"
                             : "the awaited job was cancelled";
}

}  // namespace

void require_result(const JobNode& job) {
  if (!job.is_completed()) {
    throw Misuse("this Deferred has not completed, so it has no result yet; co_await its await()");
  }
  if (job.is_cancelling() && !job.failure()) {
    throw make_abandoned(why_no_result(job), job.cancel_reason());
  }
}

void throw_failure_of(JobNode& job) {
  if (job.has_error_for_await()) {
    job.mark_observed();
    std::rethrow_exception(job.failure_with_note().hand_out());
  }
  // A scope that is cancelled in any other way unwinds its caller.
  if (job.is_scope) {
    throw make_abandoned("with_context was cancelled, because its dispatcher has closed", {},
                         awaiting_user_code());
  }
  throw_abandoned(why_no_result(job), job.cancel_reason());
}

// An await of a completed job gives its error to a cancelled caller too, until the budget is spent.
bool JobWait::begin_without_value(Caller caller) noexcept {
  if (!job_->failure() && caller.check()) return true;
  if (caller.spend_budget()) return caller.yield();
  if (!job_->failure() || !caller.is_cancelled()) return false;
  frame_of(caller).coroutine().set_step(Step::deliver_error);
  return true;
}

bool JobWait::begin_waiting(Caller caller) {
  if (job_.get() == &frame_of(caller).coroutine() && !caller.is_cancelled()) {
    throw Misuse("a coroutine waits for its own job, which cannot complete before it ends");
  }
  job_->start();
  bind(caller);
  return job_->add_listener(*this, JobEvent::completion) ? wait() : begin(caller);
}

void JobWait::on_job_event(HeldLock& lock) noexcept {
  if (!claim()) return;
  lock.release();
  commit(wants_result_ && job_->failure() ? Resumption::unchecked : Resumption::checked);
}

void JobWait::on_cancel() noexcept {
  job_->remove_listener(*this);
  // A parent that awaits a failing child is cancelled by it, and should see why.
  const bool gets_error = wants_result_ && job_->has_error_for_await();
  commit(gets_error ? Resumption::unchecked : Resumption::cancelled);
}

bool JobWait::list_awaited(std::vector<JobNode*>& jobs) const {
  jobs.push_back(job_.get());
  return true;
}

std::string JobWait::describe() const { return "the job made at " + place_of(job_->launched_at()); }

}  // namespace galpi::detail
