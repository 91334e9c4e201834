#pragma once

#include <galpi/core/dispatcher.hpp>

namespace galpi {

/// A loop that can go on running its thread's work from inside a blocking call, such as
/// run_blocking or a CoroutineScope's destructor. Event loops, pool workers and run_test have one.
///
/// Threading: every member is for the loop's own thread.
class ThreadLoop {
 public:
  ThreadLoop() = default;
  ThreadLoop(const ThreadLoop&) = delete;
  ThreadLoop& operator=(const ThreadLoop&) = delete;

  /// The calling thread's loop, or null.
  [[nodiscard]] static ThreadLoop* current() noexcept;

  /// Makes `loop`, which may be null, the calling thread's, and returns the one it replaces.
  static ThreadLoop* exchange_current(ThreadLoop* loop) noexcept;

  /// Runs coroutines on this thread only.
  [[nodiscard]] virtual Dispatcher dispatcher() = 0;

  /// Runs work, or sleeps, until some of that work sets `done`. Calls may nest.
  virtual void run_until(const bool& done) = 0;

 protected:
  ~ThreadLoop() = default;
};

}  // namespace galpi
