#pragma once

#include <deque>
#include <string>

#include <galpi/core/dispatcher.hpp>
#include <galpi/core/timers.hpp>

#include "program.hpp"

namespace trace {

/// The format's scheduler: one clock and one queue, behind two dispatchers of its own making.
class Scheduler final : public galpi::TimerQueue {
 public:
  Scheduler();

  [[nodiscard]] galpi::Instant now() const noexcept override { return now_; }
  [[nodiscard]] Long milliseconds() const noexcept;

  [[nodiscard]] const galpi::Dispatcher& main() const noexcept { return main_; }
  [[nodiscard]] const galpi::Dispatcher& other() const noexcept { return other_; }

  /// The name of the dispatcher that was given the running task.
  [[nodiscard]] std::string running_on() const { return running_on_->name(); }

  /// Runs one task, moving the clock if none is ready. Returns false when nothing is left.
  bool step();

 private:
  class Front;

  struct Queued {
    const galpi::Executor* given_to;
    galpi::Runnable* runnable;
  };

  void run(Queued task) noexcept;
  void on_earlier_deadline() override {}

  galpi::Instant now_;
  std::deque<Queued> ready_;
  galpi::Dispatcher main_;
  galpi::Dispatcher other_;
  const galpi::Executor* running_on_;
};

}  // namespace trace
