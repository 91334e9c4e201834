#pragma once

#include <string>

#include <galpi/core/timers.hpp>

#include "debug/snapshot.hpp"

namespace galpi::detail {

/// What is unfinished in a test: each job tree that has a coroutine on the test's clock, and
/// that of `awaited`, the job for which the test's thread blocks.
class Survey {
 public:
  explicit Survey(const TimerQueue& clock, const JobNode* awaited = nullptr);

  [[nodiscard]] bool empty() const noexcept { return trees_.empty(); }
  [[nodiscard]] std::string dump() const;
  /// The other trees that involves_other_threads() is true for, under a heading.
  [[nodiscard]] std::string dump_outside() const;

  /// For a loop with nothing queued: whether another thread may yet bring it work. Any coroutine of
  /// the process might, as by sending to a channel, so this looks beyond the test's trees.
  [[nodiscard]] bool involves_other_threads() const noexcept { return involves_other_threads_; }

  /// Cancels each coroutine on the clock, even inside non_cancellable.
  void cancel_all() const;

 private:
  [[nodiscard]] bool is_on_clock(const CoroutineInfo& seen) const;

  const TimerQueue& clock_;
  Snapshot trees_;
  Snapshot moving_outside_;
  bool involves_other_threads_ = false;
};

}  // namespace galpi::detail
