#pragma once

#include <cstddef>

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
/// that merely joins the job may stop waiting at any time, so it lends nothing.
class ReleasedLock {
 public:
  /// `guard` still holds the lock, and the caller releases it.
  explicit ReleasedLock(Permit& guard) noexcept;

  /// Cancellation: unwinds, but only once the guard holds the lock.
  Task<> retake();

 private:
  Task<> retake_while_cancelled(Job waiter);
  Task<Permit> borrow_once_awaited(Job waiter);
  [[nodiscard]] bool does_holder_await(Job waiter) const;
  [[nodiscard]] Semaphore& on_loan();
  void put_back(Permit permit) noexcept;

  Permit& guard_;
  Semaphore& source_;
  std::size_t count_;
  const void* holder_;
};

}  // namespace galpi::detail
