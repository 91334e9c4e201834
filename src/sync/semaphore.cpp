#include <galpi/sync/semaphore.hpp>

#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/delays_unwinding.hpp>

namespace galpi {

Semaphore::Semaphore(std::size_t permits) : permits_(permits), available_(permits) {
  if (permits == 0) throw Misuse("a Semaphore needs at least one permit");
}

Semaphore::Semaphore(std::size_t permits, std::size_t acquired)
    : permits_(permits), available_(permits - acquired), detached_(acquired) {
  if (static_cast<std::ptrdiff_t>(permits) <= 0) {
    throw Misuse("a Semaphore needs at least one permit");
  }
  if (acquired > permits) {
    throw Misuse("a Semaphore of " + std::to_string(permits) + " permits cannot begin with " +
                 std::to_string(static_cast<std::ptrdiff_t>(acquired)) + " of them taken");
  }
}

Semaphore::~Semaphore() {
  if (waiters_.close() && available_ + detached_ == permits_) return;
  abort_on_misuse(
      "a Mutex or Semaphore was destroyed while it was held or waited for. Declare it outside the "
      "scope whose coroutines use it");
}

void Semaphore::require_possible(std::size_t count) const {
  if (count <= permits_) return;
  throw Misuse("a Semaphore of " + std::to_string(permits_) + " permits can never give " +
               std::to_string(static_cast<std::ptrdiff_t>(count)) + " at once");
}

bool Semaphore::can_take(std::size_t count) const noexcept {
  return count <= available_ && waiters_.empty();
}

void Semaphore::take(std::size_t count, const void* taker) noexcept {
  available_ -= count;
  holder_.store(count == permits_ ? taker : nullptr, std::memory_order_relaxed);
}

Permit Semaphore::try_acquire(std::size_t count) {
  require_possible(count);
  return try_take(count);
}

Permit Semaphore::try_take(std::size_t count) noexcept {
  if (count == 0) return {*this, 0};
  const void* const taker = count == permits_ ? running_caller_id() : nullptr;
  std::unique_lock lock(waiters_);
  if (!can_take(count)) return {};
  take(count, taker);
  lock.unlock();
  return {*this, count};
}

void Semaphore::release() { release(1); }

void Semaphore::release(std::size_t count) {
  std::unique_lock lock(waiters_);
  if (count > detached_) {
    throw Misuse(
        "Semaphore::release() has no permit to give back, or too few. A Permit gives back its own; "
        "to do that by hand, take it with `(co_await semaphore.acquire()).detach()`");
  }
  detached_ -= count;
  lock.unlock();
  give_back(count);
}

void Semaphore::detach(std::size_t count) {
  if (kind_ != Kind::semaphore) {
    throw Misuse(
        "the lock of a Mutex cannot be detached. Move the guard to whoever unlocks it, or use a "
        "Semaphore with one permit");
  }
  const std::lock_guard lock(waiters_);
  detached_ += count;
}

std::size_t Semaphore::available_permits() const noexcept {
  const std::lock_guard lock(waiters_);
  return available_;
}

void Semaphore::give_back(std::size_t count) noexcept {
  waiters_.lock();
  available_ += count;
  if (has_lent_readers_ && count == permits_) [[unlikely]] {
    end_readers_loans();
  }
  if (waiters_.empty()) return waiters_.unlock();
  // One waiter that takes all, as at a Mutex, needs no list of those to wake.
  auto& first = static_cast<Acquire&>(waiters_.front());
  if (first.count_ != available_ || !first.claim()) return unlock_and_admit();
  waiters_.withdraw(first);
  take(first.count_, first.caller_id_);
  waiters_.unlock();
  first.commit();
}

void Semaphore::give_back_noted(Permit& guard) noexcept {
  const std::unique_ptr<detail::GuardNote> note = std::move(guard.note_);
  const std::size_t count = guard.count_;
  guard.source_ = nullptr;
  if (note->other_waiters && std::uncaught_exceptions() > 0) {
    detail::notify_first(*note->other_waiters);
  }
  if (!is_reader(count)) return give_back(count);
  waiters_.lock();
  readers_.remove(*note);
  if (!note->is_lent) ++available_;
  unlock_and_admit();
}

void Semaphore::list_reader(Permit& guard) noexcept try {
  guard.note_ = std::make_unique<detail::GuardNote>();
  guard.note_->reader = running_caller_id();
  const std::lock_guard lock(waiters_);
  readers_.push_back(*guard.note_);
} catch (const std::bad_alloc&) {
  // It cannot be lent.
}

void Semaphore::note_move(const Permit& guard) noexcept {
  if (guard.count_ == permits_ || guard.note_) set_holder(guard, running_caller_id());
}

// The variable may be declared outside the scopes that are running, and outlive them.
void Semaphore::note_assignment(const Permit& guard) noexcept {
  if (guard.count_ == permits_ || guard.note_) set_holder(guard, outermost_caller_id());
}

void Semaphore::set_holder(const Permit& guard, const void* holder) noexcept {
  if (guard.count_ == permits_) {
    holder_.store(holder, std::memory_order_relaxed);
  } else if (guard.note_) {
    const std::lock_guard lock(waiters_);
    guard.note_->reader = holder;
  }
}

const void* Semaphore::holder_of(const Permit& guard) const noexcept {
  if (guard.count_ == permits_) return holder_.load(std::memory_order_relaxed);
  return guard.note_ ? guard.note_->reader : nullptr;
}

void Semaphore::end_readers_loans() noexcept {
  has_lent_readers_ = false;
  for (detail::GuardNote* note = readers_.front(); note; note = readers_.after(*note)) {
    if (std::exchange(note->is_lent, false)) --available_;
  }
}

void Semaphore::unlock_and_admit() noexcept {
  detail::WaitQueue::Woken admitted;
  while (available_ > 0 && !waiters_.empty()) {
    const auto& first = static_cast<const Acquire&>(waiters_.front());
    if (first.count_ > available_) break;
    if (waiters_.claim_front(admitted)) take(first.count_, first.caller_id_);
  }
  waiters_.unlock_and_wake(admitted);
}

Task<> Semaphore::take_after_yield(std::size_t count) {
  co_await yield();
  Permit permit = co_await acquire(count);
  permit.source_ = nullptr;  // The Acquire that has called this makes the Permit.
  if (const auto note = std::move(permit.note_)) {
    const std::lock_guard lock(waiters_);
    readers_.remove(*note);
  }
}

// It gives way before it takes the permit. Otherwise the coroutines that it lets in would queue up
// for that, and from then on hand it round with a suspension each.
bool Semaphore::Acquire::suspend(Caller caller) noexcept {
  check_.mark_used();
  if (caller.spend_budget()) [[unlikely]] {
    try {
      Task<> later = semaphore_.take_after_yield(count_);
      return TaskCall<void>(later).suspend(caller);  // It has no result, and no error.
    } catch (const std::bad_alloc&) {
      // It keeps its turn a little longer.
    }
  }
  Semaphore& semaphore = semaphore_;  // Read ahead of the lock, which would hold the reads up.
  const std::size_t count = count_;
  if (count == 0) return false;
  const std::lock_guard lock(semaphore.waiters_);
  if (semaphore.can_take(count)) [[likely]] {
    semaphore.take(count, caller.id());
    return caller.allow_preemption();
  }
  caller_id_ = caller.id();
  return semaphore.waiters_.wait(*this, caller);
}

// It may have been the only reason for which those behind it had to wait.
void Semaphore::Acquire::on_cancel() noexcept {
  semaphore_.waiters_.lock();
  semaphore_.waiters_.withdraw(*this);
  semaphore_.unlock_and_admit();
  commit(Resumption::cancelled);
}

const void* Semaphore::Acquire::holder() const noexcept {
  return semaphore_.holder_.load(std::memory_order_relaxed);
}

std::string Semaphore::Acquire::describe() const {
  if (semaphore_.kind_ == Kind::shared_mutex) {
    return count_ == 1 ? "a shared mutex, to read" : "a shared mutex, to write";
  }
  if (semaphore_.permits_ == 1) return "a mutex";
  return (count_ == 1 ? "one" : std::to_string(count_)) + " of a semaphore's " +
         std::to_string(semaphore_.permits_) + " permits";
}

}  // namespace galpi
