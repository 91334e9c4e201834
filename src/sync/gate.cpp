#include <galpi/sync/detail/gate.hpp>

#include <mutex>
#include <string>
#include <utility>

#include <galpi/core/errors.hpp>

namespace galpi::detail {

Gate::Gate(Kind kind, std::ptrdiff_t count) : count_(count), kind_(kind) {
  if (count < 0) throw Misuse("a Latch cannot begin at " + std::to_string(count));
}

Gate::~Gate() {
  if (waiters_.close() && clauses_.empty()) return;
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
  if (count_ != 0) return waiters_.unlock();
  WaitQueue::Woken woken;
  waiters_.claim_all(woken);
  IntrusiveList<GateClause> winners;
  for (GateClause* next = clauses_.front(); next;) {
    GateClause& clause = *std::exchange(next, clauses_.after(*next));
    if (!clause.claim()) continue;
    clause.has_won_ = true;
    clauses_.remove(clause);
    winners.push_back(clause);
  }
  waiters_.unlock_and_wake(woken);
  while (GateClause* const clause = winners.pop_front()) clause->commit();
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

GateClause::GateClause(Gate& gate) noexcept : gate_(gate), description_(gate.description()) {}

Clause::Entry GateClause::enter(Caller /*caller*/) {
  const std::lock_guard lock(gate_.waiters_);
  if (gate_.count_ == 0) return claim() ? Entry::won : Entry::beaten;
  has_won_ = false;
  gate_.clauses_.push_back(*this);
  return Entry::registered;
}

void GateClause::withdraw() noexcept {
  if (has_won_) return;
  const std::lock_guard lock(gate_.waiters_);
  gate_.clauses_.remove(*this);
}

}  // namespace galpi::detail
