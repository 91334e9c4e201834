#pragma once

#include <cstdint>

#include <galpi/core/waiter.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi::detail {

class GALPI_API QueuedWaiter : public Waiter, public ListLink<QueuedWaiter> {
 protected:
  QueuedWaiter() = default;
  QueuedWaiter(QueuedWaiter&&) = default;
  ~QueuedWaiter() = default;
};

/// Waiters in order of arrival, and the lock that guards them and their owner's state.
///
/// A wake-up claims its waiters under the lock, and commits them from a list of its own. So it is
/// done with the queue before any of them goes on, which may then destroy it.
class GALPI_API WaitQueue {
 public:
  using Woken = IntrusiveList<QueuedWaiter>;

  void lock() const noexcept { lock_.lock(); }
  void unlock() const noexcept { lock_.unlock(); }

  // The next six are called under the lock.
  [[nodiscard]] bool empty() const noexcept { return waiters_.empty(); }
  [[nodiscard]] QueuedWaiter& front() const noexcept { return *waiters_.front(); }

  /// Returns what suspend() must return.
  [[nodiscard]] bool wait(QueuedWaiter& waiter, Caller caller) noexcept {
    waiter.bind(caller);
    waiters_.push_back(waiter);
    return waiter.wait(WaitMode::cancellable_queued);
  }

  /// Moves the first waiter to `woken`. Returns false, and drops it, if it is being cancelled.
  bool claim_front(Woken& woken) noexcept {
    QueuedWaiter& first = front();
    waiters_.remove(first);
    if (!first.claim()) {
      ++leaving_;
      return false;
    }
    woken.push_back(first);
    return true;
  }

  /// For whoever has won the waiter's claim by other means, as on_cancel() has.
  void withdraw(QueuedWaiter& waiter) noexcept {
    if (waiter.is_linked()) {
      waiters_.remove(waiter);
    } else {
      --leaving_;
    }
  }

  void claim_all(Woken& woken) noexcept;

  /// Drops the lock, and lets the claimed waiters go on. The queue may be gone when it returns.
  void unlock_and_wake(Woken& woken) const noexcept {
    unlock();
    while (QueuedWaiter* const waiter = woken.pop_front()) waiter->commit();
  }

  /// For the owner's destructor. Returns false if some coroutine still waits. Otherwise it returns
  /// once the dropped waiters, whose cancellation other threads are in the middle of, have left.
  [[nodiscard]] bool close() const noexcept;

 private:
  IntrusiveList<QueuedWaiter> waiters_;
  std::uint32_t leaving_ = 0;  // Dropped by claim_front(), and yet to withdraw().
  mutable SpinLock lock_;
};

}  // namespace galpi::detail
