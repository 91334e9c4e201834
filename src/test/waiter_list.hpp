#pragma once

#include <string>

#include <galpi/job/job.hpp>

namespace galpi::detail {

/// What is unfinished in a test.
struct WaiterList {
  /// Adds `root` and its descendants. Only the calling thread may run what uses `own_timers`.
  void add(const Job& root, const TimerQueue& own_timers);
  [[nodiscard]] std::string describe() const;

  std::string text;
  std::size_t count = 0;
  bool involves_other_threads = false;
};

}  // namespace galpi::detail
