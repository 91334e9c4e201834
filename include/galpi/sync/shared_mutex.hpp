#pragma once

#include <cstddef>
#include <cstdint>
#include <source_location>

#include <galpi/sync/detail/refusals.hpp>
#include <galpi/sync/semaphore.hpp>

namespace galpi {

/// A Mutex that any number of readers can hold at once, or one writer. Readers and writers share
/// one queue, in order of arrival, so neither can starve the other. It is not reentrant, even for a
/// reader: a second lock_shared() would queue behind a writer that waits for the first.
///
/// Threading: every member is callable from any thread.
/// Lifetime: it must outlive its guards and waiters. If it does not, it says so and aborts.
class SharedMutex : public detail::MutexRefusals {
 public:
  /// `auto guard = co_await mutex.lock();` holds it alone, as Mutex::lock() does.
  ///
  /// Cancellation: as Semaphore::acquire(). The readers that only this writer held up go on.
  [[nodiscard]] auto lock(std::source_location where = std::source_location::current()) noexcept {
    return Semaphore::Acquire(semaphore_, all_permits, where);
  }

  /// The same for a reader, which waits while a writer holds the lock or is ahead of it.
  ///
  /// Cancellation: as Semaphore::acquire().
  [[nodiscard]] auto lock_shared(
      std::source_location where = std::source_location::current()) noexcept {
    return semaphore_.acquire(where);
  }

  /// A guard that holds nothing if lock() would wait.
  [[nodiscard]] Permit try_lock() noexcept { return semaphore_.try_take(all_permits); }

  /// A guard that holds nothing if lock_shared() would wait.
  [[nodiscard]] Permit try_lock_shared() noexcept { return semaphore_.try_acquire(); }

 private:
  // A reader takes one, and a writer all.
  static constexpr std::size_t all_permits = SIZE_MAX;

  Semaphore semaphore_{Semaphore::Kind::shared_mutex, all_permits};
};

}  // namespace galpi
