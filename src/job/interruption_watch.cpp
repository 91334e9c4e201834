// Only a job that is watched counts its interruptions. It shares the count, and not itself, with
// the watch, since that may be in the job's own result.

#include <galpi/job/interruption_watch.hpp>

#include <algorithm>
#include <mutex>

#include <galpi/core/detail/activation.hpp>

#include "job_extras.hpp"

namespace galpi {
namespace detail {
namespace {

// Every scope that an interruption passes through notes it again. Without a bound, leaving a deep
// recursion would take quadratic time.
constexpr int most_jobs_told = 16;

// std::uncaught_exceptions() does not tell of these.
bool is_clearing_up_after_failure() noexcept {
  const Coroutine* const running = Activation::running_here();
  if (!running) return false;
  if (running->has_error() || running->step() == Step::unwind) return true;
  return running->is_job() && running->is_cancelling() &&
         static_cast<const JobNode*>(running)->is_body_done();
}

}  // namespace

void JobNode::note_interruption() noexcept {
  JobNode* job = this;
  for (int told = 0; job && told < most_jobs_told; ++told, job = job->parent_) {
    const JobExtras* const existing = job->existing_extras();
    if (existing && existing->counts_interruptions.load(std::memory_order_acquire)) {
      ++*existing->interruptions;
    }
  }
}

}  // namespace detail

void InterruptionWatch::add_caller() {
  detail::Coroutine* const running = detail::Activation::running_here();
  if (!running || !running->is_job()) return;
  auto& job = static_cast<detail::JobNode&>(*running);
  detail::JobExtras& extras = job.extras();
  if (!extras.interruptions) {
    job.expose();
    extras.interruptions = std::make_shared<std::atomic<std::size_t>>(0);
    extras.counts_interruptions.store(true, std::memory_order_release);
  }
  const std::lock_guard lock(lock_);
  const auto makes_it_needless = [&](const Watched& each) {
    return each.interruptions == extras.interruptions || each.was_interrupted();
  };
  if (std::ranges::any_of(watched_, makes_it_needless)) return;
  std::erase_if(watched_, [](const Watched& each) {
    return each.interruptions.use_count() == 1 && !each.was_interrupted();  // Its job has gone.
  });
  watched_.push_back({extras.interruptions, *extras.interruptions});
}

bool InterruptionWatch::has_seen_any() const noexcept {
  if (std::uncaught_exceptions() > errors_at_start_) return true;
  if (detail::is_clearing_up_after_failure()) return true;
  const std::lock_guard lock(lock_);
  return std::ranges::any_of(watched_, &Watched::was_interrupted);
}

}  // namespace galpi
