#pragma once

#include <cstddef>
#include <source_location>

#include <galpi/sync/detail/gate.hpp>

namespace galpi {

/// A count that goes down to zero once, as std::latch, whose waiters do not block their threads.
///
/// Threading: every member is callable from any thread. Waiters are woken in order of arrival, and
///   see what was written before each count_down().
/// Lifetime: a waiter that it has woken may destroy it at once, even before count_down() has
///   returned. If it is destroyed while a coroutine still waits, it says so and aborts.
class Latch {
 public:
  /// Throws: Misuse if `expected` is negative.
  explicit Latch(std::ptrdiff_t expected) : gate_(detail::Gate::Kind::latch, expected) {}

  /// Wakes all who wait if this brings the count to zero.
  ///
  /// Throws: Misuse if `update` is negative or more than the count, which then stays as it is.
  void count_down(std::ptrdiff_t update = 1) { gate_.count_down(update); }

  /// Whether the count is zero.
  [[nodiscard]] bool try_wait() const noexcept { return gate_.is_open(); }

  /// Suspends until the count is zero. A forgotten co_await is reported, as by
  /// Semaphore::acquire().
  ///
  /// Cancellation: as Event::wait().
  [[nodiscard]] auto wait(
      std::source_location where = std::source_location::current()) const noexcept {
    return detail::Gate::Wait(gate_, 0, where);
  }

  /// count_down(update) and wait() in one step, when it is awaited.
  ///
  /// Cancellation: ends the wait, but the arrival still counts.
  /// Throws: as count_down().
  [[nodiscard]] auto arrive_and_wait(
      std::ptrdiff_t update = 1,
      std::source_location where = std::source_location::current()) noexcept {
    return detail::Gate::Wait(gate_, update, where);
  }

 private:
  friend detail::Gate& gate_of(const Latch& latch) noexcept { return latch.gate_; }

  mutable detail::Gate gate_;
};

}  // namespace galpi
