#pragma once

#include <source_location>

#include <galpi/sync/detail/gate.hpp>

namespace galpi {

/// A flag that coroutines can wait for. It begins unset, and once set stays so until reset().
///
/// Threading: every member is callable from any thread. Waiters are woken in order of arrival, and
///   see what was written before set().
/// Lifetime: a waiter that it has woken may destroy it at once, even before set() has returned. If
///   it is destroyed while a coroutine still waits, it says so and aborts.
class Event {
 public:
  /// Wakes all who wait, even if reset() comes before their turn.
  void set() noexcept { gate_.set_count(0); }

  /// Makes later calls of wait() suspend again.
  void reset() noexcept { gate_.set_count(1); }

  [[nodiscard]] bool is_set() const noexcept { return gate_.is_open(); }

  /// Suspends unless the event is set. A forgotten co_await is reported, as by
  /// Semaphore::acquire().
  ///
  /// Cancellation: cancellable and prompt. A call that need not suspend checks only if the budget
  ///   is spent.
  [[nodiscard]] auto wait(
      std::source_location where = std::source_location::current()) const noexcept {
    return detail::Gate::Wait(gate_, 0, where);
  }

 private:
  friend detail::Gate& gate_of(const Event& event) noexcept { return event.gate_; }

  mutable detail::Gate gate_{detail::Gate::Kind::event, 1};
};

}  // namespace galpi
