#include <galpi/sync/semaphore.hpp>

#include <cstddef>
#include <exception>
#include <mutex>
#include <new>
#include <string>

#include <galpi/core/errors.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/job/cancellation.hpp>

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
  const std::lock_guard lock(lock_);
  if (available_ + detached_ == permits_ && waiters_.empty()) return;
  abort_on_misuse(
      "a Mutex or Semaphore was destroyed while it was held or waited for. Declare it outside the "
      "scope whose coroutines use it");
}

Permit Semaphore::try_acquire() noexcept {
  const std::lock_guard lock(lock_);
  if (available_ == 0) return {};
  --available_;
  last_taker_.store(nullptr, std::memory_order_relaxed);
  return Permit(*this);
}

void Semaphore::release() {
  std::unique_lock lock(lock_);
  if (detached_ == 0) {
    throw Misuse(
        "Semaphore::release() has no permit to give back. A Permit gives back its own; to do that "
        "by hand, take it with `(co_await semaphore.acquire()).detach()`");
  }
  --detached_;
  lock.unlock();
  give_back();
}

void Semaphore::detach_one() {
  if (is_of_mutex_) {
    throw Misuse(
        "the lock of a Mutex cannot be detached. Move the guard to whoever unlocks it, or use a "
        "Semaphore with one permit");
  }
  const std::lock_guard lock(lock_);
  ++detached_;
}

std::size_t Semaphore::available_permits() const noexcept {
  const std::lock_guard lock(lock_);
  return available_;
}

// A waiter whose claim is lost is being cancelled, and unlinks itself.
void Semaphore::give_back() noexcept {
  std::unique_lock lock(lock_);
  Acquire* next_holder = waiters_.front();
  while (next_holder && !next_holder->claim()) next_holder = waiters_.after(*next_holder);
  if (!next_holder) {
    ++available_;
    return;
  }
  waiters_.remove(*next_holder);
  last_taker_.store(next_holder->caller_id_, std::memory_order_relaxed);
  lock.unlock();
  next_holder->commit();
}

Task<> Semaphore::take_after_yield() {
  co_await yield();
  Permit permit = co_await acquire();
  permit.source_ = nullptr;  // The Acquire that has called this makes the Permit.
}

// It gives way before it takes the permit. Otherwise the coroutines that it lets in would queue up
// for that, and from then on hand it round with a suspension each.
bool Semaphore::Acquire::suspend(Caller caller) noexcept {
  unused_since_ = {};
  if (caller.spend_budget()) [[unlikely]] {
    try {
      Task<> later = semaphore_.take_after_yield();
      return TaskCall<void>(later).suspend(caller);  // It has no result, and no error.
    } catch (const std::bad_alloc&) {
      // It keeps its turn a little longer.
    }
  }
  const std::lock_guard lock(semaphore_.lock_);
  if (semaphore_.available_ > 0) {
    --semaphore_.available_;
    semaphore_.last_taker_.store(caller.id(), std::memory_order_relaxed);
    return caller.allow_preemption();
  }
  caller_id_ = caller.id();
  bind(caller);
  semaphore_.waiters_.push_back(*this);
  return wait(WaitMode::cancellable_queued);
}

void Semaphore::Acquire::report_unused() const noexcept {
  if (std::uncaught_exceptions() > 0) return;
  call_and_report([this] {
    throw Misuse(std::string("the lock() or acquire() at ") + unused_since_.file_name() + ':' +
                 std::to_string(unused_since_.line()) +
                 " was never awaited, so the code after it ran without the lock. Write `auto guard "
                 "= co_await mutex.lock();`");
  });
}

void Semaphore::Acquire::on_cancel() noexcept {
  semaphore_.lock_.lock();
  semaphore_.waiters_.remove(*this);
  semaphore_.lock_.unlock();
  commit(Resumption::cancelled);
}

const void* Semaphore::Acquire::holder() const noexcept {
  return semaphore_.permits_ == 1 ? semaphore_.last_taker_.load(std::memory_order_relaxed)
                                  : nullptr;
}

std::string Semaphore::Acquire::describe() const {
  if (semaphore_.permits_ == 1) return "a mutex";
  return "one of a semaphore's " + std::to_string(semaphore_.permits_) + " permits";
}

}  // namespace galpi
