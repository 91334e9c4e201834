#include <galpi/time/timeout.hpp>

namespace galpi {

Timeout::Timeout(Duration limit) : std::runtime_error("timed out after " + to_string(limit)) {}

namespace detail {

void Deadline::arm(Scope& scope, Duration limit) {
  if (limit.is_forever()) return;
  job_ = scope.job();
  if (!start(scope.context().executor()->timers(), limit, Firing::slow)) scope.cancel();
}

void Deadline::fire(HeldLock& lock, bool closed) noexcept {
  const Job job = job_;
  lock.release();
  if (closed) {
    job.cancel();
  } else {
    job.time_out();
  }
}

}  // namespace detail
}  // namespace galpi
