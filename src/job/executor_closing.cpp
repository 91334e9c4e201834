#include <galpi/job/executor_closing.hpp>

#include <algorithm>
#include <exception>
#include <new>
#include <unordered_set>
#include <utility>
#include <vector>

#include "blocking.hpp"
#include "outsiders.hpp"

namespace galpi {
namespace {

detail::Jobs nodes_of(std::span<const Job> jobs) {
  detail::Jobs nodes;
  for (const Job& job : jobs) nodes.push_back(detail::Ref<detail::JobNode>::share(&node_of(job)));
  return nodes;
}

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
  const auto is_on_clock = [&](detail::JobNode& job) { return detail::clock_of(job) == &clock; };
  run_held_under(detail::outermost_jobs(is_on_clock), pause_);
} catch (const std::bad_alloc&) {
  // They still run, after the closer.
}

void ExecutorClosing::run_queued(std::span<const Job> roots) noexcept try {
  if (!pause_.holds_any()) return;
  run_held_under(nodes_of(roots), pause_);
} catch (const std::bad_alloc&) {
  // They still run, after the closer.
}

std::vector<Job> ExecutorClosing::cancel_all(std::span<const TimerQueue* const> clocks) {
  const std::unordered_set<const TimerQueue*> wanted(clocks.begin(), clocks.end());
  const auto is_wanted = [&](detail::JobNode& job) {
    return !job.is_bodiless && wanted.contains(detail::clock_of(job)) &&
           detail::jobs_beneath_caller(job).empty();
  };
  std::vector<Job> jobs;
  for (auto& job : detail::outermost_jobs(is_wanted)) jobs.emplace_back(std::move(job));
  for (const Job& job : jobs) {
    Runnable& coroutine = node_of(job);
    coroutine.on_rejected();
  }
  return jobs;
}

void ExecutorClosing::serve(std::span<const Job> jobs) noexcept try {
  if (!jobs.empty()) detail::serve_once(nodes_of(jobs));
} catch (const std::exception&) {
  // Memory is short, or a test is out of time. The closer comes again.
}

}  // namespace galpi
