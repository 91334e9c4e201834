#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <galpi/core/task.hpp>
#include <galpi/job/job.hpp>
#include <galpi/sync/semaphore.hpp>

namespace galpi::detail {

/// Puts a lock back into its guard, after a condition variable's wait has released it.
///
/// A cancelled wait takes it back too, for its caller may go on, as after a timeout, and
/// destructors may count on it. That would never end if the holder were cancelled too, and kept
/// its guard until this job, its child, has ended. Such a holder cannot run before then, so the job
/// borrows the lock: it takes a second one, on_loan_, which keeps the borrowers apart. A holder
/// that merely joins the job may stop waiting at any time, so it lends nothing. A borrower may be
/// such a holder in its turn.
///
/// If that holder is a reader, another reader joins it ahead of the queue. A writer must wait for
/// the other readers too, so it stays in the queue, and makes the holder's permit count as free.
class ReleasedLock {
 public:
  /// `guard` still holds the lock, and the caller releases it.
  explicit ReleasedLock(Permit& guard) noexcept;

  /// Cancellation: unwinds, but only once the guard holds the lock.
  Task<> retake();

  /// After retake(). A builder around the wait may yet be cancelled, so that the guard's holder
  /// never hears of its notify_one(). The guard then passes that on when it is unwound. Returns
  /// false if it cannot see to that.
  [[nodiscard]] bool keep_notification(const std::shared_ptr<WaitQueue>& other_waiters) noexcept;

 private:
  Task<> retake_while_cancelled(Job waiter);
  Task<Permit> take_or_borrow(Semaphore& source, Job waiter) const;
  Task<Permit> borrow_once_awaited(Semaphore& source, Job waiter) const;
  [[nodiscard]] static bool does_holder_await(Semaphore& source, const Job& waiter);
  [[nodiscard]] static std::vector<const void*> readers_that_await(Semaphore& source,
                                                                   const Job& waiter);
  [[nodiscard]] static Permit join_readers(Semaphore& source) noexcept;
  [[nodiscard]] static bool lend(Semaphore& source, const std::vector<const void*>& readers);
  [[nodiscard]] static Semaphore& on_loan(Semaphore& source);
  void put_back(Permit permit) noexcept;

  Permit& guard_;
  Semaphore& source_;
  std::size_t count_;
  const void* holder_;
};

}  // namespace galpi::detail
