#include <galpi/flow/detail/state_cell.hpp>

#include <mutex>

namespace galpi::detail {

HotValue StateCell::load() const noexcept {
  const std::lock_guard lock(lock_);
  return value_;
}

bool StateCell::replace(const HotValue& expected, const HotValue& wanted) noexcept {
  WakeList woken;
  const std::lock_guard lock(lock_);
  if (value_ != expected) return false;
  value_ = wanted;  // `expected` keeps the old one alive until the lock is gone.
  woken.add_all(waiters_);
  return true;
}

bool StateCell::Change::suspend(Caller caller) noexcept {
  std::unique_lock lock(cell_.lock_);
  if (cell_.value_.get() != seen_) {
    lock.unlock();
    return caller.check() || (caller.spend_budget() && caller.yield());
  }
  bind(caller);
  cell_.waiters_.push_back(*this);
  return wait();
}

void StateCell::Change::on_cancel() noexcept {
  {
    const std::lock_guard lock(cell_.lock_);
    if (is_linked()) cell_.waiters_.remove(*this);
  }
  commit(Resumption::cancelled);
}

std::string StateCell::Change::describe() const { return "a state flow to change"; }

}  // namespace galpi::detail
