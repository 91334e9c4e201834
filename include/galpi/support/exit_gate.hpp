#pragma once

#include <galpi/platform/compiler.hpp>

// The standard pools are never destroyed. So that their threads do not run users' code while static
// objects are being destroyed, they stop at a gate when the program exits.

namespace galpi::detail {

/// Makes exit() close the gate, and give running work a moment to reach it.
GALPI_API void close_gate_at_exit();

/// Marks the calling thread as one that stops at the gate, and as awake.
class GALPI_API GatedThread {
 public:
  explicit GatedThread(bool is_gated) noexcept;
  GatedThread(const GatedThread&) = delete;
  GatedThread& operator=(const GatedThread&) = delete;
  ~GatedThread();

  /// Between two pieces of work: waits here while the gate is closed.
  static void pass() noexcept;
};

/// While it lives, the calling thread is asleep, and exit() does not wait for it.
class GALPI_API GateSleep {
 public:
  GateSleep() noexcept;
  GateSleep(const GateSleep&) = delete;
  GateSleep& operator=(const GateSleep&) = delete;
  ~GateSleep();
};

/// While one lives on a thread outside the pools, the gate is open: that thread is waiting for
/// coroutines, and may be a static object's destructor or be joined by one.
class GALPI_API ExitHold {
 public:
  ExitHold() noexcept;
  ExitHold(const ExitHold&) = delete;
  ExitHold& operator=(const ExitHold&) = delete;
  ~ExitHold();
};

}  // namespace galpi::detail
