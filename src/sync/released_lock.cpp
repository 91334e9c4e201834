#include "released_lock.hpp"

#include <chrono>
#include <memory>
#include <mutex>
#include <utility>

#include <galpi/job/cancellation.hpp>
#include <galpi/job/current.hpp>
#include <galpi/job/delays_unwinding.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/select/race.hpp>
#include <galpi/time/delay.hpp>

namespace galpi::detail {
namespace {

// Nothing tells a job that its launcher has begun to wait for it, so it looks, less and less often.
// It stops in the end, so that a test in virtual time can be found stuck.
constexpr std::chrono::milliseconds first_look_at_holder{1};
constexpr std::chrono::hours last_look_at_holder{24 * 365};

}  // namespace

ReleasedLock::ReleasedLock(Permit& guard) noexcept
    : guard_(guard),
      source_(*guard.source_),
      count_(guard.count_),
      holder_(source_.holder_.load(std::memory_order_relaxed)) {}

Task<> ReleasedLock::retake() {
  Result<Permit> taken = co_await outcome_of(source_.acquire(count_));
  const Job waiter = co_await current_job();
  if (taken.is_success()) {
    put_back(std::move(taken).value());
    if (!waiter || !waiter.is_cancelled()) co_return;
  } else {
    co_await non_cancellable(retake_while_cancelled(waiter));
  }
  co_await unwind();
}

Task<> ReleasedLock::retake_while_cancelled(Job waiter) {
  Permit permit = source_.try_take(count_);
  if (!permit) permit = co_await race(source_.acquire(count_), borrow_once_awaited(waiter));
  put_back(std::move(permit));
}

Task<Permit> ReleasedLock::borrow_once_awaited(Job waiter) {
  for (auto pause = first_look_at_holder; !does_holder_await(waiter); pause *= 2) {
    if (pause > last_look_at_holder) co_await await_cancellation();
    // A closed dispatcher has no timers, which must not end the race.
    const Result<> paused = co_await outcome_of(delay(pause));
    if (!paused.is_success()) co_await await_cancellation();
  }
  co_return co_await on_loan().acquire(count_);
}

bool ReleasedLock::does_holder_await(Job waiter) const {
  const void* const holder = source_.holder_.load(std::memory_order_relaxed);
  for (; waiter && waiter.is_cancelled(); waiter = waiter.parent()) {
    // It may have let go of the lock before it began to wait.
    if (delays_unwinding_of(waiter, holder)) {
      const std::lock_guard lock(source_.waiters_);
      return source_.available_ == 0 && source_.holder_.load(std::memory_order_relaxed) == holder;
    }
  }
  return false;
}

Semaphore& ReleasedLock::on_loan() {
  std::unique_ptr<Semaphore> made(new Semaphore(source_.kind_, source_.permits_));
  const std::lock_guard lock(source_.waiters_);
  if (!source_.on_loan_) source_.on_loan_ = std::move(made);
  return *source_.on_loan_;
}

// The lock belongs to whoever had it, and not to a scope in which it was taken back.
void ReleasedLock::put_back(Permit permit) noexcept {
  permit.source_->holder_.store(holder_, std::memory_order_relaxed);
  guard_ = std::move(permit);
}

}  // namespace galpi::detail
