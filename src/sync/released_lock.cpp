#include "released_lock.hpp"

#include <algorithm>
#include <chrono>
#include <memory>
#include <mutex>
#include <new>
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

bool is_held_up_by(Job waiter, const void* holder) {
  for (; holder && waiter && waiter.is_cancelled(); waiter = waiter.parent()) {
    if (delays_unwinding_of(waiter, holder)) return true;
  }
  return false;
}

}  // namespace

ReleasedLock::ReleasedLock(Permit& guard) noexcept
    : guard_(guard),
      source_(*guard.source_),
      count_(guard.count_),
      holder_(source_.holder_of(guard)) {}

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

bool ReleasedLock::keep_notification(const std::shared_ptr<WaitQueue>& other_waiters) noexcept {
  if (holder_ == running_caller_id()) return true;
  try {
    // A reader's note must be listed, and it has none only if memory has run out.
    if (!guard_.note_ && source_.is_reader(count_)) return false;
    if (!guard_.note_) guard_.note_ = std::make_unique<GuardNote>();
    guard_.note_->other_waiters = other_waiters;
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

Task<> ReleasedLock::retake_while_cancelled(Job waiter) {
  put_back(co_await take_or_borrow(source_, std::move(waiter)));
}

Task<Permit> ReleasedLock::take_or_borrow(Semaphore& source, Job waiter) const {
  Permit permit = source.try_take(count_);
  if (!permit) permit = co_await race(source.acquire(count_), borrow_once_awaited(source, waiter));
  co_return permit;
}

Task<Permit> ReleasedLock::borrow_once_awaited(Semaphore& source, Job waiter) const {
  for (auto pause = first_look_at_holder; !does_holder_await(source, waiter); pause *= 2) {
    const std::vector<const void*> readers = readers_that_await(source, waiter);
    if (!readers.empty() && source.is_reader(count_)) {
      Permit permit = join_readers(source);
      if (permit) co_return permit;
    } else if (!readers.empty() && lend(source, readers)) {
      pause = first_look_at_holder;  // A writer that is ahead of this one ends the loan.
    }
    if (pause > last_look_at_holder) co_await await_cancellation();
    // A closed dispatcher has no timers, which must not end the race.
    const Result<> paused = co_await outcome_of(delay(pause));
    if (!paused.is_success()) co_await await_cancellation();
  }
  co_return co_await take_or_borrow(on_loan(source), waiter);
}

bool ReleasedLock::does_holder_await(Semaphore& source, const Job& waiter) {
  const void* const holder = source.holder_.load(std::memory_order_relaxed);
  if (!is_held_up_by(waiter, holder)) return false;
  // It may have let go of the lock before it began to wait.
  const std::lock_guard lock(source.waiters_);
  return source.available_ == 0 && source.holder_.load(std::memory_order_relaxed) == holder;
}

std::vector<const void*> ReleasedLock::readers_that_await(Semaphore& source, const Job& waiter) {
  std::vector<const void*> readers;
  std::unique_lock lock(source.waiters_);
  for (GuardNote* note = source.readers_.front(); note; note = source.readers_.after(*note)) {
    readers.push_back(note->reader);
  }
  lock.unlock();
  std::erase_if(readers, [&](const void* reader) { return !is_held_up_by(waiter, reader); });
  return readers;
}

// Here and in lend(), no permit is free only while a writer has the lock.
Permit ReleasedLock::join_readers(Semaphore& source) noexcept {
  std::unique_lock lock(source.waiters_);
  if (source.available_ == 0) return {};
  source.take(1, nullptr);
  lock.unlock();
  return {source, 1};
}

bool ReleasedLock::lend(Semaphore& source, const std::vector<const void*>& readers) {
  source.waiters_.lock();
  bool has_lent = false;
  for (GuardNote* note = source.readers_.front(); note; note = source.readers_.after(*note)) {
    const bool is_meant = std::ranges::find(readers, note->reader) != readers.end();
    if (!is_meant || note->is_lent || source.available_ == 0) continue;
    note->is_lent = source.has_lent_readers_ = has_lent = true;
    ++source.available_;
  }
  source.unlock_and_admit();
  return has_lent;
}

Semaphore& ReleasedLock::on_loan(Semaphore& source) {
  std::unique_ptr<Semaphore> made(new Semaphore(source.kind_, source.permits_));
  const std::lock_guard lock(source.waiters_);
  if (!source.on_loan_) source.on_loan_ = std::move(made);
  return *source.on_loan_;
}

// The lock belongs to whoever had it, and not to a scope in which it was taken back.
void ReleasedLock::put_back(Permit permit) noexcept {
  guard_ = std::move(permit);
  guard_.source_->set_holder(guard_, holder_);
}

}  // namespace galpi::detail
