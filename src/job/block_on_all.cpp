#include <atomic>
#include <memory>
#include <vector>

#include <galpi/job/deferred.hpp>

#include "awaited_work.hpp"
#include "blocking.hpp"
#include "inline_scope.hpp"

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

void serve_once(const Jobs& jobs) {
  give_up_inline_entries();
  const EndOfAll all(jobs, {});
  const auto watch = Ref<JobWatch>::adopt(new JobWatch);
  AwaitedWork work(all.job(), *watch, BlockingCause::destructor);
  watch->open(all.job());
  const auto close = [&](JobWatch* opened) { opened->close(all.job()); };
  const std::unique_ptr<JobWatch, decltype(close)> is_open(watch.get(), close);
  work.survey();
  if (!work.serve() && !work.has_news()) work.skip_time();
}

}  // namespace galpi::detail
