#pragma once

#include <string>

#include <galpi/core/dispatcher.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/dispatch/event_loop.hpp>

#include "world.hpp"

namespace trace {

/// The format's scheduler: the calling thread's EventLoop, with a clock that jumps where the loop
/// would sleep. `main` is the loop's own dispatcher, and `other` passes its work on to that.
class Scheduler {
 public:
  /// `world` refuses the program if the loop would sleep for ever.
  explicit Scheduler(const World& world);

  [[nodiscard]] galpi::TimerQueue& timers() const { return main().executor().timers(); }
  [[nodiscard]] Long milliseconds() const;

  [[nodiscard]] const galpi::Dispatcher& main() const noexcept { return loop_.dispatcher(); }
  [[nodiscard]] const galpi::Dispatcher& other() const noexcept { return other_; }

  /// The name of the dispatcher that was given the running task.
  [[nodiscard]] std::string running_on() const { return is_on_other_ ? "other" : "main"; }

 private:
  bool is_on_other_ = false;
  galpi::EventLoop loop_;
  galpi::Dispatcher other_;
};

}  // namespace trace
