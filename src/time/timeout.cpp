#include <galpi/time/timeout.hpp>

#include <galpi/support/place.hpp>

namespace galpi {

Timeout::Timeout(Duration limit) : std::runtime_error("timed out after " + to_string(limit)) {}

namespace detail {

std::string TimeLimit::describe_expiry(const std::string& wait) const {
  std::string text = is_deadline() ? "timed out at the deadline (set at "
                                   : "timed out after " + to_string(length_) + " (limit set at ";
  text.append(place_of(where_)).append(")");
  if (!wait.empty()) text.append(" while ").append(wait);
  return text;
}

void Deadline::arm(Scope& scope) {
  TimerQueue& clock = scope.context().executor()->timers();
  const Instant end = limit_.end_on(clock);
  if (end == Instant::max()) return;
  job_ = scope.job();
  scope.note_deadline(end);
  if (!start_at(clock, end, Firing::slow)) scope.cancel();
}

void Deadline::throw_timeout() const {
  const std::string reason = job_ ? job_.cancel_reason() : std::string();
  throw Timeout(reason.empty() ? limit_.describe_expiry() : reason);
}

void Deadline::fire(HeldLock& lock, bool closed) noexcept {
  const Job job = job_;
  const TimeLimit limit = limit_;
  const bool tells_wait = tells_wait_;
  lock.release();
  if (closed) {
    job.cancel();
    return;
  }
  std::string reason;
  try {
    if (job.is_active()) reason = limit.describe_expiry(tells_wait ? job.describe_wait() : "");
  } catch (...) {
    // It times out all the same.
  }
  job.time_out(reason);
}

}  // namespace detail
}  // namespace galpi
