#pragma once

#include <vector>

#include <galpi/support/intrusive_list.hpp>

#include "blocking.hpp"
#include "thread_access.hpp"

namespace galpi::detail {

/// One blocked thread's part in finding those that wait for each other in a circle, as two workers
/// do when each destroys a scope whose fiber is pinned to the other.
class Standoff : public ListLink<Standoff> {
 public:
  explicit Standoff(JobNode& awaited) noexcept : awaited_(awaited) {}
  Standoff(const Standoff&) = delete;
  ~Standoff();

  /// Tells the others that this wait needs the executors of `wanted`. If it is in a circle, gives
  /// the jobs that are awaited there and need this thread.
  [[nodiscard]] Jobs jobs_held_up(std::vector<Context> wanted, const ThreadAccess& access);

  /// For a library that is being unloaded: no wait holds an executor until its next survey.
  static void forget_executors() noexcept;

 private:
  using Executors = std::vector<const Executor*>;

  [[nodiscard]] bool wants_any(const Executors& executors) const noexcept;
  [[nodiscard]] std::vector<const Standoff*> waits_depended_on() const;

  JobNode& awaited_;
  bool is_listed_ = false;

  // Under the lock of the list.
  std::vector<Context> wanted_;
  Executors held_;  // Of those that others want. Only for comparing.
};

}  // namespace galpi::detail
