#pragma once

#include <galpi/core/dispatcher.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// A loop that run_blocking and Job::join_blocking run, unless they are called by one of its own
/// coroutines. An EventLoop and run_test have one.
///
/// Threading: every member is for the loop's own thread.
class GALPI_API ThreadLoop {
 public:
  ThreadLoop() noexcept;
  ThreadLoop(const ThreadLoop&) = delete;
  ThreadLoop& operator=(const ThreadLoop&) = delete;

  /// The calling thread's loop, or null.
  [[nodiscard]] static ThreadLoop* current() noexcept;

  /// Makes `loop`, which may be null, the calling thread's, and returns the one it replaces.
  static ThreadLoop* exchange_current(ThreadLoop* loop) noexcept;

  /// True if the calling code is part of a coroutine that has taken the thread since this was made.
  [[nodiscard]] bool is_inside_coroutine() const noexcept;

  /// Runs coroutines on this thread only.
  [[nodiscard]] virtual Dispatcher dispatcher() = 0;

  /// Runs work, or sleeps, until some of that work sets `done`. Calls may nest.
  virtual void run_until(const bool& done) = 0;

 protected:
  ~ThreadLoop() = default;

 private:
  const void* made_in_;
};

}  // namespace galpi
