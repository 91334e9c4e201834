#pragma once

#include <atomic>

namespace galpi {
class Caller;
class Dispatcher;
}  // namespace galpi

namespace galpi::detail {

/// What a test in virtual time puts in place of the standard dispatchers.
struct StandIns {
  const Dispatcher& cpu;
  const Dispatcher& io;
  const Dispatcher& main;
};

/// The calling thread's, or null.
[[nodiscard]] const StandIns*& stand_ins() noexcept;

/// Null until explore() has been called.
extern constinit std::atomic<bool (*)(const Caller&) noexcept> preemption_hook;

/// What suspend() returns if it need not wait, at a place where another thread's getting in between
/// matters. That is false, unless explore() lets others run first.
[[nodiscard]] inline bool carry_on(const Caller& caller) noexcept {
  const auto hook = preemption_hook.load(std::memory_order_relaxed);
  return hook && hook(caller);
}

}  // namespace galpi::detail
