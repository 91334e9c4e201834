#pragma once

#include <initializer_list>
#include <string>

#include <galpi/job/job.hpp>

namespace galpi::detail {

/// What is unfinished in a test.
class WaiterList {
 public:
  /// Lists `roots`, the job that the calling thread is blocked on, and their descendants. Only that
  /// thread may run what uses `own_timers`.
  WaiterList(std::initializer_list<Job> roots, const TimerQueue& own_timers);

  [[nodiscard]] bool involves_other_threads() const noexcept { return involves_other_threads_; }
  [[nodiscard]] std::string describe() const;

 private:
  void add(JobNode& root);

  const TimerQueue& own_timers_;
  JobNode* unlisted_blocker_;
  std::string text_;
  std::size_t count_ = 0;
  bool involves_other_threads_ = false;
};

}  // namespace galpi::detail
