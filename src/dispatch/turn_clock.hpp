#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include <galpi/core/duration.hpp>

#include "platform/coarse_clock.hpp"

namespace galpi::detail {

/// Times a series of turns. Reading the clock costs as much as a short turn, so while all are
/// short it is read only once in a few. In between, the cheaper coarse clock shows whether they
/// have become long.
class TurnClock {
 public:
  /// After a pause that is not to be counted.
  void restart() noexcept { now_ = std::chrono::steady_clock::now(); }

  /// After a pause that may be followed by any kind of work.
  void reset() noexcept {
    restart();
    turns_left_ = stride_ = 1;
  }

  /// Makes the next tick() return true.
  void hurry() noexcept { turns_left_ = 1; }

  /// Counts a turn. If it returns true, call read().
  [[nodiscard]] bool tick() noexcept {
    --turns_left_;
    return turns_left_ % coarse_stride == 0 && (turns_left_ == 0 || coarse_now() > now_);
  }

  /// The time since the last reading.
  std::chrono::nanoseconds read() noexcept {
    const Instant before = std::exchange(now_, std::chrono::steady_clock::now());
    const std::chrono::nanoseconds passed = now_ - before;
    // Short turns between long ones must not make it miss which was the long one.
    if (passed >= long_time) careful_until_ = now_ + std::min(4 * passed, longest_care);
    stride_ = std::clamp(passed < long_time / 2 ? 2 * stride_ : stride_ / 2, 1U, longest_stride);
    if (now_ < careful_until_) stride_ = 1;
    turns_left_ = stride_;
    return passed;
  }

  /// As of the last reading.
  [[nodiscard]] Instant now() const noexcept { return now_; }

 private:
  static constexpr std::chrono::nanoseconds long_time = std::chrono::microseconds(50);
  static constexpr std::chrono::nanoseconds longest_care = std::chrono::milliseconds(1);
  static constexpr unsigned longest_stride = 256;
  static constexpr unsigned coarse_stride = 32;

  Instant now_;
  Instant careful_until_;
  unsigned stride_ = 1;
  unsigned turns_left_ = 1;
};

}  // namespace galpi::detail
