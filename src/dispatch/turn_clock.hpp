#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include <galpi/core/duration.hpp>

namespace galpi::detail {

/// Times a series of turns. Reading the clock costs as much as a short turn, so while they are
/// short it is read only once in a few.
class TurnClock {
 public:
  /// After a pause that is not to be counted.
  void restart() noexcept { now_ = std::chrono::steady_clock::now(); }

  /// Counts a turn. If it returns true, call read().
  [[nodiscard]] bool tick() noexcept { return --turns_left_ == 0; }

  /// The time since the last reading.
  std::chrono::nanoseconds read() noexcept {
    const Instant before = std::exchange(now_, std::chrono::steady_clock::now());
    const std::chrono::nanoseconds passed = now_ - before;
    turns_left_ = stride_ = passed < short_time ? std::min(stride_ + 1, longest_stride) : 1;
    return passed;
  }

  /// As of the last reading.
  [[nodiscard]] Instant now() const noexcept { return now_; }

 private:
  static constexpr std::chrono::microseconds short_time{20};
  static constexpr unsigned longest_stride = 32;

  Instant now_;
  unsigned stride_ = 1;
  unsigned turns_left_ = 1;
};

}  // namespace galpi::detail
