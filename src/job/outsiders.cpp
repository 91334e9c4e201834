#include "outsiders.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include <galpi/core/detail/roots.hpp>

#include "core/process_state.hpp"

namespace galpi::detail {

/// A job's place among the known helpers, until it completes.
struct KnownHelper final : JobListener, ListLink<KnownHelper>, Pooled {
  explicit KnownHelper(JobNode& helping) noexcept : job(helping) {
    const std::lock_guard lock(process_state().roots.lock);
    process_state().helpers.push_back(*this);
  }
  ~KnownHelper() {
    const std::lock_guard lock(process_state().roots.lock);
    process_state().helpers.remove(*this);
  }

  void on_job_event(HeldLock& lock) noexcept override {
    lock.release();
    delete this;
  }

  JobNode& job;
};

namespace {

constexpr std::size_t most_helpers = 16;

void remember_helper(JobNode& job) {
  const Jobs known = known_helpers();
  if (known.size() >= most_helpers) return;
  if (std::ranges::find(known, &job, &Ref<JobNode>::get) != known.end()) return;
  auto* const helper = new KnownHelper(job);
  if (!job.add_listener(*helper, JobEvent::completion)) delete helper;
}

// A scope is brief; the coroutine that awaits it is what helps again. Null if it has ended.
Ref<JobNode> coroutine_of(JobNode& job) {
  Ref<JobNode> found;
  job.look_inside([&](const auto& /*children*/) {
    if (job.is_completed()) return;
    JobNode* outer = &job;
    while (outer->is_scope && outer->parent()) outer = outer->parent();
    found = Ref<JobNode>::share(outer);
  });
  return found;
}

}  // namespace

Jobs all_root_jobs() {
  Jobs jobs;
  Roots& roots = process_state().roots;
  const std::lock_guard lock(roots.lock);
  for (JobNode* job = roots.jobs.back(); job; job = roots.jobs.before(*job)) {
    jobs.push_back(Ref<JobNode>::share(job));
  }
  return jobs;
}

Jobs known_helpers() {
  Jobs jobs;
  const auto& helpers = process_state().helpers;
  const std::lock_guard lock(process_state().roots.lock);
  for (KnownHelper* helper = helpers.front(); helper; helper = helpers.after(*helper)) {
    jobs.push_back(Ref<JobNode>::share(&helper->job));
  }
  return jobs;
}

bool run_outsiders(AwaitedWork& work, Jobs roots_to_search) {
  Jobs ready = work.ready_outsiders(std::move(roots_to_search));
  // Those that are unwinding are the likeliest to block in turn, so they wait for the others.
  const auto is_unwinding = [](const Ref<JobNode>& job) { return job->is_cancelling(); };
  if (!std::ranges::all_of(ready, is_unwinding)) std::erase_if(ready, is_unwinding);
  bool has_run = false;
  for (const Ref<JobNode>& job : ready) {
    if (work.has_news()) break;
    const Ref<JobNode> coroutine = coroutine_of(*job);
    if (!work.run(*job)) continue;
    has_run = true;
    if (coroutine && work.has_news()) remember_helper(*coroutine);
  }
  return has_run;
}

}  // namespace galpi::detail
