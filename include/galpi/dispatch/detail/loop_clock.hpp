#pragma once

#include <memory>

#include <galpi/core/duration.hpp>
#include <galpi/dispatch/event_loop.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// Stands in for an EventLoop's steady clock and for its sleep, so that the loop itself can be
/// tested. Nothing else changes: a turn's budget and a nested blocking call still go by real time.
///
/// Threading: the loop and its dispatcher are then for one thread only.
class GALPI_API LoopClock {
 public:
  virtual ~LoopClock() = default;

  [[nodiscard]] virtual Instant now() const noexcept = 0;

  /// The loop has nothing to do before `deadline`, which is Instant::max() if no timer is pending.
  virtual void sleep_until(Instant deadline) = 0;

  /// Makes `loop`, which has had no timers yet, go by `clock`.
  ///
  /// Throws: Misuse inside run_test, which has a clock of its own.
  static void install(const EventLoop& loop, std::shared_ptr<LoopClock> clock);
};

}  // namespace galpi::detail
