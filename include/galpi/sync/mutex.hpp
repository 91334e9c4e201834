#pragma once

#include <source_location>

#include <galpi/sync/detail/refusals.hpp>
#include <galpi/sync/semaphore.hpp>

namespace galpi {

/// A lock that may be held across suspensions, and whose waiters do not block their threads. It is
/// a Semaphore with one permit, so it is fair. It is not reentrant.
///
/// Threading: every member is callable from any thread.
/// Lifetime: it must outlive its guard and waiters. If it does not, it says so and aborts.
class Mutex : public detail::MutexRefusals {
 public:
  /// `auto guard = co_await mutex.lock();` holds the lock until the guard is destroyed or released.
  /// A forgotten co_await is reported, as by Semaphore::acquire().
  ///
  /// Cancellation: as Semaphore::acquire().
  [[nodiscard]] auto lock(std::source_location where = std::source_location::current()) noexcept {
    return semaphore_.acquire(where);
  }

  /// A guard that holds nothing if the mutex is locked.
  [[nodiscard]] Permit try_lock() noexcept { return semaphore_.try_acquire(); }

  [[nodiscard]] bool is_locked() const noexcept { return semaphore_.available_permits() == 0; }

 private:
  Semaphore semaphore_{Semaphore::Kind::mutex, 1};
};

}  // namespace galpi
