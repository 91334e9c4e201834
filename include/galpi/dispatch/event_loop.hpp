#pragma once

#include <memory>

#include <galpi/core/dispatcher.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {
class LoopClock;
class LoopExecutor;
}  // namespace detail

/// Gives the calling thread a first-in first-out event loop, or shares the galpi loop that it
/// already has. The loop runs whenever this thread calls run_blocking or Job::join_blocking from
/// outside the loop's coroutines. Make one to have a dispatcher before, or between, such calls.
///
/// Threading: create and destroy it on one thread. Its dispatcher may be used from any.
/// Lifetime: destroying the loop closes it, as ThreadPool::close() does.
class GALPI_API EventLoop {
 public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  [[nodiscard]] const Dispatcher& dispatcher() const noexcept { return dispatcher_; }

 private:
  friend detail::LoopClock;

  Dispatcher dispatcher_;
  detail::LoopExecutor* own_;  // Null inside run_test.
};

}  // namespace galpi
