#include <galpi/time/delay.hpp>

namespace galpi::detail {

bool Delay::suspend(Caller caller) {
  if (length_.is_zero()) return caller.spend_budget() && caller.yield();
  bind(caller);
  if (length_.is_forever() || start(caller.executor().timers(), length_)) return wait();
  return caller.yield();  // The dispatcher has closed, and cancels whoever comes to it.
}

void Delay::fire(HeldLock& lock, bool closed) noexcept {
  if (!claim()) return;
  lock.release();
  if (closed) return commit(Resumption::cancelled);
  commit(Resumption::checked, DispatchReason::timer);
}

void Delay::on_cancel() noexcept {
  stop();
  commit(Resumption::cancelled);
}

std::string Delay::describe() const { return "a delay of " + to_string(length_); }

}  // namespace galpi::detail
