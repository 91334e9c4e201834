#include <atomic>
#include <vector>

#include <galpi/job/deferred.hpp>

#include "blocking.hpp"

namespace galpi::detail {
namespace {

/// A job that completes when several others have.
class EndOfAll {
 public:
  EndOfAll(const Jobs& jobs, std::source_location where)
      : all_ended_(where), remaining_(jobs.size()) {
    entries_.reserve(jobs.size());
    for (const auto& job : jobs) node_of(all_ended_).add_dependency(*job);
    for (const auto& job : jobs) {
      if (!job->add_listener(entries_.emplace_back(*this, *job), JobEvent::completion) &&
          --remaining_ == 0) {
        all_ended_.complete();
      }
    }
  }
  ~EndOfAll() {
    for (Entry& entry : entries_) entry.job.remove_listener(entry);
  }

  [[nodiscard]] JobNode& job() const { return node_of(all_ended_); }

 private:
  struct Entry final : JobListener {
    Entry(EndOfAll& whole, JobNode& one) : all(whole), job(one) {}

    void on_job_event(HeldLock& lock) noexcept override {
      if (--all.remaining_ != 0) return;
      const CompletableDeferred<> all_ended = all.all_ended_;
      lock.release();
      all_ended.complete();
    }

    EndOfAll& all;
    JobNode& job;
  };

  CompletableDeferred<> all_ended_;
  std::atomic<std::size_t> remaining_;
  std::vector<Entry> entries_;
};

}  // namespace

void block_on_all(const Jobs& jobs, BlockingCause cause, std::source_location where) {
  if (!jobs.empty()) block_on(EndOfAll(jobs, where).job(), cause);
}

}  // namespace galpi::detail
