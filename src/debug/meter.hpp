#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

#include <galpi/core/duration.hpp>
#include <galpi/debug/metrics.hpp>

#include "census.hpp"

namespace galpi::detail {

/// What the turns of the dispatchers of one name add up to.
struct TurnTotals {
  std::chrono::nanoseconds busy{};
  std::uint64_t turns = 0;
};

/// The lags of the dispatchers of one name, and what was last reported of them.
///
/// Threading: every member is callable from any thread.
class Meter {
 public:
  /// When there are too many waits to time them all, one in this many is, and stands for the rest.
  static constexpr std::uint32_t sampling = 64;

  explicit Meter(std::string name) noexcept : name_(std::move(name)) {}

  [[nodiscard]] const std::string& name() const noexcept { return name_; }

  /// `coroutine` has been ready `since` then. Returns true if its wait is timed: if it `is_drawn`
  /// for the sample, or if there is room and the caller can afford to time `each`.
  [[nodiscard]] bool begin_wait(const Coroutine& coroutine, Instant since, bool each,
                                bool is_drawn);
  void end_wait(const Coroutine& coroutine) noexcept;

  /// Adds those that may still be in a turn which began before the timing did.
  void list_early_turns(CoroutineSet& all);

  /// Keeps the counts of a whole census, which `began` then.
  void note_census(Headcount found, Instant began, bool is_first);

  [[nodiscard]] DispatcherMetrics report(const TurnTotals& totals);

  void after_fork() noexcept;

 private:
  struct Wait {
    Instant since;
    std::uint32_t weight;
  };

  const std::string name_;

  std::mutex mutex_;
  // Here, so that coroutines are no larger in a program that never asks.
  std::unordered_map<const Coroutine*, Wait> waits_;
  LagHistogram past_lags_;
  std::size_t coroutines_ = 0;
  std::size_t queued_ = 0;
  Instant counted_at_;

  // A dispatcher may be stuck from before the first call, in a turn that nobody has timed.
  CoroutineSet early_turns_;
  std::chrono::nanoseconds early_busy_{};
  Instant unserved_since_ = Instant::max();  // It has had a queue, and begun no turn.

  TurnTotals reported_;
};

}  // namespace galpi::detail
