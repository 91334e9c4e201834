#include <galpi/job/await_all.hpp>

#include <atomic>
#include <string>

#include <galpi/core/waiter.hpp>

#include "blocking.hpp"

namespace galpi::detail {
namespace {

/// Waits until every job has succeeded, or one has not. It must be destroyed before its caller
/// waits again, since only then are the other entries withdrawn.
class AwaitSuccesses final : private Waiter {
 public:
  explicit AwaitSuccesses(const std::vector<Job>& jobs) : remaining_(jobs.size()) {
    entries_.reserve(jobs.size());
    for (const Job& job : jobs) entries_.emplace_back(*this, node_of(job));
  }
  ~AwaitSuccesses() {
    for (Entry& entry : entries_) entry.job.remove_listener(entry);
  }

  bool suspend(Caller caller) {
    if (entries_.empty()) return false;
    bind(caller);
    for (Entry& entry : entries_) {
      entry.job.start();
      if (!entry.job.add_listener(entry, JobEvent::completion) && count(entry.job)) finish();
    }
    return wait();
  }

  void resume() const {
    if (unsuccessful_) throw_failure_of(*unsuccessful_);
  }

 private:
  struct Entry final : JobListener {
    Entry(AwaitSuccesses& whole, JobNode& awaited) : all(whole), job(awaited) {}

    void on_job_event(HeldLock& lock) noexcept override {
      if (!all.count(job)) return;
      lock.release();
      all.finish();
    }

    AwaitSuccesses& all;
    JobNode& job;
  };

  /// Returns true if that job's end ends the wait, which is then claimed.
  bool count(JobNode& job) noexcept {
    const bool succeeded = !job.is_cancelling();
    if (succeeded && remaining_.fetch_sub(1, std::memory_order_acq_rel) != 1) return false;
    if (!claim()) return false;
    if (!succeeded) unsuccessful_ = &job;
    return true;
  }

  void finish() noexcept {
    commit(unsuccessful_ && unsuccessful_->failure() ? Resumption::unchecked : Resumption::checked);
  }

  [[nodiscard]] std::string describe() const override {
    return std::to_string(remaining_.load()) + " of " + std::to_string(entries_.size()) + " jobs";
  }

  // If the wait is decided, some thread is on its way through a job's listeners.
  [[nodiscard]] bool is_external() const noexcept override {
    bool all_completed = true;
    for (const Entry& entry : entries_) {
      if (runs_elsewhere(entry.job)) return true;
      if (!entry.job.is_completed()) {
        all_completed = false;
      } else if (entry.job.is_cancelling()) {
        return true;
      }
    }
    return all_completed;
  }

  bool list_awaited(std::vector<JobNode*>& jobs) const override {
    for (const Entry& entry : entries_) jobs.push_back(&entry.job);
    return true;
  }

  std::vector<Entry> entries_;
  std::atomic<std::size_t> remaining_;
  JobNode* unsuccessful_ = nullptr;
};

}  // namespace

Task<> join_each(std::vector<Job> jobs) {
  for (const Job& job : jobs) co_await job.join();
}

Task<> await_successes(std::vector<Job> jobs) {
  AwaitSuccesses all(jobs);
  co_await all;
}

}  // namespace galpi::detail
