#include <galpi/job/cleanups.hpp>

#include <exception>
#include <new>
#include <utility>

#include "blocking.hpp"
#include "outsiders.hpp"

#include <galpi/core/detail/thread_state.hpp>

namespace galpi {

void detail::note_cleanup(JobNode& job) noexcept {
  if (Cleanups* cleanups = this_thread_state().collecting_cleanups)
    cleanups->add(Job(Ref<JobNode>::share(&job)));
}

Cleanups::Collecting::Collecting(Cleanups& cleanups) noexcept
    : outer_(std::exchange(detail::this_thread_state().collecting_cleanups, &cleanups)) {}

Cleanups::Collecting::~Collecting() { detail::this_thread_state().collecting_cleanups = outer_; }

void Cleanups::add(Job job) noexcept try {
  const std::lock_guard lock(mutex_);
  if (jobs_.empty() || jobs_.back() != job) jobs_.push_back(std::move(job));
} catch (const std::bad_alloc&) {
  // What is left out still runs, but is not waited for.
}

void Cleanups::add_begun(const TimerQueue& clock) noexcept try {
  const auto is_cleanup_on_clock = [&](detail::JobNode& job) {
    return job.is_cleanup() && detail::clock_of(job) == &clock;
  };
  for (auto& job : detail::outermost_jobs(is_cleanup_on_clock)) add(Job(std::move(job)));
} catch (const std::bad_alloc&) {
  // What is left out still runs, but is not waited for.
}

bool Cleanups::join_blocking() noexcept {
  std::unique_lock lock(mutex_);
  const std::vector<Job> jobs = std::exchange(jobs_, {});
  lock.unlock();
  for (const Job& job : jobs) {
    try {
      if (node_of(job).is_started()) job.join_blocking();
    } catch (const std::exception&) {
      // It ends by itself, on whichever thread resumes it.
    }
  }
  return !jobs.empty();
}

}  // namespace galpi
