#pragma once

#include <chrono>
#include <ctime>

namespace galpi::detail {

/// Lets other threads see what the thread that has made it is doing.
class ThreadProbe {
 public:
  ThreadProbe() noexcept;

  /// Its processor time so far, or else the whole process's.
  [[nodiscard]] std::chrono::nanoseconds cpu_time() const noexcept;

  /// Whether it is known to be running, or waiting only for a processor.
  [[nodiscard]] bool is_runnable() const noexcept;

  /// False if it is known to be running, or in another system call than a wait for a lock, a
  /// condition or a thread.
  [[nodiscard]] bool may_wait_for_thread() const noexcept;

 private:
  [[maybe_unused]] long id_ = 0;
  [[maybe_unused]] int clock_ = 0;
};

}  // namespace galpi::detail
