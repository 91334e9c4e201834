#include <galpi/sync/detail/gate.hpp>

#include <mutex>
#include <string>

#include <galpi/core/errors.hpp>

namespace galpi::detail {

Gate::Gate(Kind kind, std::ptrdiff_t count) : count_(count), kind_(kind) {
  if (count < 0) throw Misuse("a Latch cannot begin at " + std::to_string(count));
}

Gate::~Gate() {
  if (waiters_.close()) return;
  abort_on_misuse(
      "an Event or Latch was destroyed while it was waited for. Declare it outside the scope whose "
      "coroutines use it");
}

void Gate::set_count(std::ptrdiff_t count) noexcept {
  waiters_.lock();
  count_ = count;
  unlock_and_wake_if_open();
}

void Gate::count_down(std::ptrdiff_t arrivals) {
  lock_and_subtract(arrivals);
  unlock_and_wake_if_open();
}

bool Gate::is_open() const noexcept {
  const std::lock_guard lock(waiters_);
  return count_ == 0;
}

// It holds no lock if it throws.
void Gate::lock_and_subtract(std::ptrdiff_t arrivals) {
  waiters_.lock();
  const std::ptrdiff_t count = count_;
  if (arrivals < 0 || arrivals > count) {
    waiters_.unlock();
    throw Misuse("a Latch at " + std::to_string(count) + " cannot be counted down by " +
                 std::to_string(arrivals) +
                 ". It goes down to zero once, so begin it with the number of arrivals");
  }
  count_ -= arrivals;
}

void Gate::unlock_and_wake_if_open() noexcept {
  WaitQueue::Woken woken;
  if (count_ == 0) waiters_.claim_all(woken);
  waiters_.unlock_and_wake(woken);
}

bool Gate::Wait::suspend(Caller caller) {
  check_.mark_used();
  gate_.lock_and_subtract(arrivals_);
  if (gate_.count_ == 0) {
    gate_.unlock_and_wake_if_open();
    return caller.carry_on(*this);
  }
  const std::lock_guard lock(gate_.waiters_, std::adopt_lock);
  return gate_.waiters_.wait(*this, caller);
}

void Gate::Wait::on_cancel() noexcept {
  gate_.waiters_.lock();
  gate_.waiters_.withdraw(*this);
  gate_.waiters_.unlock();
  commit(Resumption::cancelled);
}

std::string Gate::Wait::describe() const { return kind_ == Kind::event ? "an event" : "a latch"; }

}  // namespace galpi::detail
