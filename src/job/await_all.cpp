#include <galpi/job/await_all.hpp>

#include <string>

namespace galpi::detail {

void AwaitedJob::on_job_event(HeldLock& lock) noexcept {
  AwaitSuccesses& all = *all_;
  if (!all.count(*job_)) return;
  lock.release();
  all.finish();
}

bool AwaitSuccesses::suspend(Caller caller) {
  if (count_ == 0) return caller.spend_budget() && caller.yield();
  remaining_.store(count_, std::memory_order_relaxed);
  bind(caller);
  for (AwaitedJob* each = first_; each; each = each->next_) {
    JobNode& job = *each->job_;
    job.start();
    const bool listens = !job.is_completed() && job.add_listener(*each, JobEvent::completion);
    if (!listens && count(job)) finish();
  }
  return wait();
}

bool AwaitSuccesses::count(JobNode& job) noexcept {
  const bool succeeded = !job.is_cancelling();
  const bool is_last = succeeded && remaining_.load(std::memory_order_acquire) == 1;
  if (succeeded && !is_last && remaining_.fetch_sub(1, std::memory_order_acq_rel) != 1)
    return false;
  if (!claim()) return false;
  if (!succeeded) unsuccessful_ = &job;
  return true;
}

void AwaitSuccesses::finish() noexcept {
  has_ended_wait_ = true;
  commit(unsuccessful_ && unsuccessful_->failure() ? Resumption::unchecked : Resumption::checked);
}

void AwaitSuccesses::withdraw() noexcept {
  for (AwaitedJob* each = first_; each; each = each->next_) each->job_->remove_listener(*each);
}

std::string AwaitSuccesses::describe() const {
  return std::to_string(remaining_.load()) + " of " + std::to_string(count_) + " jobs";
}

bool AwaitSuccesses::list_awaited(std::vector<JobNode*>& jobs) const {
  for (const AwaitedJob* each = first_; each; each = each->next_) jobs.push_back(each->job_.get());
  return true;
}

Task<> join_each(std::vector<Job> jobs) {
  for (const Job& job : jobs) co_await job.join();
}

}  // namespace galpi::detail
