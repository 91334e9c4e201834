#include <galpi/select/timeout_clause.hpp>

namespace galpi::detail {

void TimeoutClause::take() const {
  if (closed_) throw Cancelled();
}

Clause::Entry TimeoutClause::enter(Caller caller) {
  if (length_.is_forever()) return Entry::registered;
  if (!length_.is_zero() && start(caller.executor().timers(), length_)) return Entry::registered;
  if (!claim()) return Entry::beaten;
  closed_ = !length_.is_zero();
  return Entry::won;
}

void TimeoutClause::fire(HeldLock& lock, bool closed) noexcept {
  if (!claim()) return;
  lock.release();
  closed_ = closed;
  commit();
}

std::string TimeoutClause::describe() const { return "a timeout of " + to_string(length_); }

}  // namespace galpi::detail
