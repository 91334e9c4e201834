#include <galpi/time/delay.hpp>

namespace galpi::detail {

bool TimedWait::wait_until(Caller caller, Instant end) {
  bind(caller);
  if (end == Instant::max() || start_at(caller.executor().timers(), end)) return wait();
  return caller.yield();  // The dispatcher has closed, and cancels whoever comes to it.
}

void TimedWait::fire(HeldLock& lock, bool closed) noexcept {
  if (!claim()) return;
  lock.release();
  if (closed) return commit(Resumption::cancelled);
  commit(Resumption::checked, DispatchReason::timer);
}

void TimedWait::on_cancel() noexcept {
  stop();
  commit(Resumption::cancelled);
}

bool TimedWait::wait_for(Caller caller, Duration length) {
  if (length.is_zero()) return caller.spend_budget() && caller.yield();
  return wait_until(caller, length.is_forever() ? Instant::max() : time_of(caller) + length);
}

std::string Delay::describe() const { return "a delay of " + to_string(length_); }

bool DelayUntil::suspend(Caller caller) {
  const Instant now = time_of(caller);
  if (end_ <= now) return caller.spend_budget() && caller.yield();
  length_ = end_ == Instant::max() ? Duration::forever() : Duration(end_ - now);
  return wait_until(caller, end_);
}

std::string DelayUntil::describe() const { return "a delay of " + to_string(length_); }

}  // namespace galpi::detail
