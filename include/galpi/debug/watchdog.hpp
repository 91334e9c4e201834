#pragma once

#include <chrono>
#include <memory>
#include <source_location>
#include <string>

#include <galpi/core/context.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/core/plain_function.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {
class WatchdogThread;
}

/// A coroutine has kept its thread for too long without suspending.
struct GALPI_API Stall {
  Context context;                   ///< Of that coroutine.
  std::source_location launched_at;  ///< Line 0 if it is not known.
  std::source_location resumed_at;   ///< Its last co_await that suspended. Line 0 if none has.
  std::chrono::nanoseconds length;   ///< So far.
  std::string dispatcher = {};       ///< The name of the coroutine's.

  [[nodiscard]] std::string describe() const;
};

/// While it lives, a thread of its own reports each coroutine that keeps its thread for longer
/// than `limit`: once, and while that lasts. It looks four times in each `limit`. It leaves alone
/// dispatchers::io() and its views, unconfined coroutines on their threads, and virtual time. Of
/// turns that are nested on one thread, it reports the innermost that is too long.
///
/// Threading: usable from any thread but its own, on which the reporter is called.
class GALPI_API Watchdog {
 public:
  using Reporter = detail::PlainFunction<void(const Stall&)>;

  /// Without a reporter, it prints to standard error. What one throws is reported as unhandled.
  ///
  /// Throws: Misuse if `limit` is under a millisecond, or if another Watchdog is alive.
  [[nodiscard("it watches only while a variable keeps it")]] explicit Watchdog(
      Duration limit, Reporter reporter = {});
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

 private:
  std::shared_ptr<detail::WatchdogThread> thread_;
};

}  // namespace galpi
