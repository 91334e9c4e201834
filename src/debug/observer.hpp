#pragma once

#include <chrono>
#include <source_location>

#include <galpi/core/context.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

class Coroutine;
class ThreadHost;

/// Which coroutine takes a turn on a thread. It is a copy, since a turn can outlast its coroutine.
struct GALPI_API Turn {
  /// Only for whoever is about to run `coroutine`.
  explicit Turn(const Coroutine& coroutine) noexcept;

  Context context;
  std::source_location launched_at;
  std::source_location resumed_at;
  Instant began = std::chrono::steady_clock::now();
};

/// A small number of the calling thread's own, from 1.
[[nodiscard]] unsigned this_thread_number() noexcept;

// What the runtime calls; see Diagnostics.
void start_diagnostics(ThreadHost& host) noexcept;
void record_dispatch(Coroutine& coroutine) noexcept;
void record_turn(Coroutine& coroutine) noexcept;

}  // namespace galpi::detail
