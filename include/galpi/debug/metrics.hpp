#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <galpi/core/dispatcher.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// How long ready coroutines have waited for their turns. Under heavy load it is estimated from a
/// sample of them.
struct LagHistogram {
  static constexpr std::array<std::chrono::nanoseconds, 6> bounds = {
      std::chrono::microseconds(100), std::chrono::milliseconds(1), std::chrono::milliseconds(10),
      std::chrono::milliseconds(100), std::chrono::seconds(1),      std::chrono::seconds(10)};

  std::array<std::uint64_t, bounds.size()> within{};  ///< How many waits kept to each bound.
  std::uint64_t count = 0;                            ///< Of all waits.
  std::chrono::duration<double> total{};              ///< Of all waits.
};

/// One dispatcher, or all that have its name. A limited_parallelism() view is a dispatcher of its
/// own; immediate() and single_thread() count towards the one that they come from.
///
/// Times are real, also in a test. The last three members start at the first runtime_metrics(),
/// and never go back.
struct DispatcherMetrics {
  std::string name;
  std::size_t coroutines = 0;       ///< Alive, and on this dispatcher at present.
  std::size_t queued = 0;           ///< Those of them that wait for their turn.
  std::chrono::nanoseconds lag{};   ///< The longest that one which is ready has waited so far.
  std::chrono::nanoseconds busy{};  ///< Spent in turns, on all threads, with those under way.
  std::uint64_t turns = 0;          ///< How many have begun.
  LagHistogram past_lags;           ///< Of the turns that have begun.
};

struct GALPI_API RuntimeMetrics {
  std::vector<DispatcherMetrics> dispatchers;  ///< Sorted by name.

  /// The entry that covers `dispatcher`. It is all zeros if that has had no coroutine.
  [[nodiscard]] DispatcherMetrics of(const Dispatcher& dispatcher) const;
};

/// What each dispatcher of the process is doing. The first call begins the timing of turns, which
/// costs nothing until then. Beyond 127 names, further dispatchers share the entry "(other)".
///
/// Counting takes time, so once there are over 20,000 jobs, a coroutine that is not on io() leaves
/// it to another thread, and gets `coroutines` and `queued` as of about the previous call.
///
/// Threading: callable from any thread and any coroutine, but not from a signal handler. It needs
///   no dispatcher and does not stop the program, so each coroutine is seen at a moment of its own.
/// Lifetime: it keeps no dispatcher alive. The entry of one that has gone stays.
[[nodiscard]] GALPI_API RuntimeMetrics runtime_metrics();

/// `metrics` in Prometheus' text format, to be served as `text/plain; version=0.0.4`.
[[nodiscard]] GALPI_API std::string to_prometheus(const RuntimeMetrics& metrics);

}  // namespace galpi
