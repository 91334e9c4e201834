#pragma once

#include <utility>

#include "awaited_work.hpp"

// The last resort of a blocked thread whose job depends on a coroutine that it does not wait for.

namespace galpi::detail {

/// Every job that has no parent.
[[nodiscard]] Jobs all_root_jobs();

/// The jobs of the process that `is_wanted` accepts, without the descendants of those.
template <class Predicate>
[[nodiscard]] Jobs outermost_jobs(const Predicate& is_wanted) {
  Jobs found;
  for (Jobs pending = all_root_jobs(); !pending.empty();) {
    Ref<JobNode> job = std::move(pending.back());
    pending.pop_back();
    if (is_wanted(*job)) {
      found.push_back(std::move(job));
    } else {
      for (auto& child : job->children()) pending.push_back(std::move(child));
    }
  }
  return found;
}

/// The timers of its executor, only for comparing. Null once it has completed.
[[nodiscard]] inline const TimerQueue* clock_of(JobNode& job) {
  const Context context = job.context_while_incomplete();
  return context.executor() ? &context.executor()->timers() : nullptr;
}

/// The unfinished jobs that some blocked thread has turned out to depend on, such as a logger to
/// which cleanups send. Waits after the first need not stall to find that out.
[[nodiscard]] Jobs known_helpers();

/// Runs the jobs under `roots` that are ready, until there is news of the awaited one. Returns true
/// if any has run.
bool run_outsiders(AwaitedWork& work, Jobs roots);

}  // namespace galpi::detail
