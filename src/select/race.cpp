#include <galpi/select/race.hpp>

#include <galpi/core/errors.hpp>

namespace galpi::detail {

void Referee::start(std::vector<Job> jobs) {
  if (jobs.empty()) throw Misuse("a race with no bodies would wait for ever");
  runners_.reserve(jobs.size());
  for (Job& job : jobs) runners_.emplace_back(*this, std::move(job));
  for (Runner& runner : runners_) {
    if (!runner.job.add_listener(runner)) on_completed(runner);
  }
  for (const Runner& runner : runners_) runner.job.start();
}

void Referee::Runner::on_job_event(HeldLock& lock) noexcept {
  lock.release();
  referee->on_completed(*this);
}

void Referee::on_completed(const Runner& runner) noexcept {
  const Runner* nobody = nullptr;
  if (!winner_.compare_exchange_strong(nobody, &runner, std::memory_order_relaxed)) return;
  for (const Runner& loser : runners_) loser.job.cancel();
}

std::size_t Referee::winner() const {
  const Runner* const winner = winner_.load(std::memory_order_relaxed);
  if (const std::exception_ptr error = winner->job.outcome()->error()) {
    for (const Runner& runner : runners_) add_suppressed(error, runner.job.outcome()->error());
    std::rethrow_exception(error);
  }
  return static_cast<std::size_t>(winner - runners_.data());
}

}  // namespace galpi::detail
