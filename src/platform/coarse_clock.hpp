#pragma once

#include <chrono>
#include <ctime>

#include "system.hpp"

namespace galpi::detail {

/// The steady clock, a few milliseconds behind at most, and several times cheaper to read.
[[nodiscard]] inline std::chrono::steady_clock::time_point coarse_now() noexcept {
#ifdef GALPI_LINUX
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::steady_clock::time_point(std::chrono::seconds(time.tv_sec) +
                                               std::chrono::nanoseconds(time.tv_nsec));
#else
  return std::chrono::steady_clock::now();
#endif
}

}  // namespace galpi::detail
