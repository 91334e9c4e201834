#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include <galpi/core/dispatcher.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {
class StealingPool;
}

/// A work-stealing pool of your own, like dispatchers::cpu(). It promises no order, and uses no CPU
/// when it is idle.
///
/// Threading: every member is callable from any thread but the pool's own.
class GALPI_API ThreadPool {
 public:
  /// Throws: Misuse unless `threads` is from 1 to 4096; std::system_error if one cannot start.
  explicit ThreadPool(std::size_t threads, std::string name = "pool");
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  /// Closes it.
  ~ThreadPool();

  /// It may outlive the pool.
  [[nodiscard]] Dispatcher dispatcher() const;

  /// Cancels the coroutines that are queued or in a delay on this pool, waits until they have
  /// unwound and their cleanups have ended, and joins the threads. One that is running goes on to
  /// its next suspension. One that comes later, or wakes from another kind of wait, is cancelled
  /// and unwinds on the thread that dispatched it. Nothing inside non_cancellable() is cancelled.
  ///
  /// Throws: Misuse on one of the pool's own threads.
  void close();

 private:
  std::shared_ptr<detail::StealingPool> pool_;
};

/// The number of cores that the process may use, by its affinity mask and its cgroup's quota.
[[nodiscard]] GALPI_API std::size_t available_cores();

}  // namespace galpi
