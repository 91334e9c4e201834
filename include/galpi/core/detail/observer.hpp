#pragma once

#include <atomic>
#include <cstdint>

#include <galpi/platform/compiler.hpp>

// Whoever watches the turns of coroutines. While nobody does, a turn only tests one byte.

namespace galpi::detail {

class Coroutine;

enum class Observer : std::uint8_t { trace = 1, watchdog = 2, exit = 4, metrics = 8 };

GALPI_API extern constinit std::atomic<std::uint8_t> active_observers;

void set_observer(Observer observer, bool is_active) noexcept;

[[nodiscard]] inline bool has_observers() noexcept {
  return active_observers.load(std::memory_order_relaxed) != 0;
}

[[nodiscard]] inline bool is_active(Observer observer) noexcept {
  return (active_observers.load() & static_cast<std::uint8_t>(observer)) != 0;
}

/// The coroutine is about to be dispatched.
GALPI_API void observe_dispatch(Coroutine& coroutine) noexcept;

}  // namespace galpi::detail
