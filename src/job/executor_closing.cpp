#include <galpi/job/executor_closing.hpp>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "blocking.hpp"
#include "outsiders.hpp"

namespace galpi {
namespace {

void run_held_under(detail::Jobs jobs, detail::UnconfinedPause& pause) {
  std::vector<const Runnable*> members;
  // `jobs` keeps each of them, so that no address is used again.
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    members.push_back(jobs[index].get());
    for (auto& child : jobs[index]->children()) jobs.push_back(std::move(child));
  }
  std::ranges::sort(members);
  pause.run_held(members);
}

}  // namespace

void ExecutorClosing::run_queued(const TimerQueue& clock) noexcept try {
  if (!pause_.holds_any()) return;
  const auto is_on_clock = [&](detail::JobNode& job) { return detail::keeps_time_by(job, clock); };
  run_held_under(detail::outermost_jobs(is_on_clock), pause_);
} catch (const std::bad_alloc&) {
  // They still run, after the closer.
}

void ExecutorClosing::run_queued(const Job& root) noexcept try {
  if (!pause_.holds_any()) return;
  run_held_under({detail::Ref<detail::JobNode>::share(&node_of(root))}, pause_);
} catch (const std::bad_alloc&) {
  // They still run, after the closer.
}

}  // namespace galpi
