#include "scheduler.hpp"

#include <utility>

namespace trace {

class Scheduler::Front final : public galpi::Executor {
 public:
  Front(Scheduler& scheduler, std::string name) : scheduler_(scheduler), name_(std::move(name)) {}

  void dispatch(galpi::Runnable& runnable, galpi::DispatchReason reason) noexcept override {
    if (reason == galpi::DispatchReason::timer) return scheduler_.run({this, &runnable});
    scheduler_.ready_.push_back({this, &runnable});
  }

  galpi::TimerQueue& timers() override { return scheduler_; }
  Executor* single_thread() noexcept override { return this; }
  [[nodiscard]] std::string name() const override { return name_; }

 private:
  Scheduler& scheduler_;
  std::string name_;
};

Scheduler::Scheduler()
    : main_(galpi::make_dispatcher<Front>(*this, "main")),
      other_(galpi::make_dispatcher<Front>(*this, "other")),
      running_on_(&main_.executor()) {}

Long Scheduler::milliseconds() const noexcept {
  return std::chrono::duration_cast<std::chrono::milliseconds>(now_.time_since_epoch()).count();
}

// Timers fall due only when the queue is empty, so they all come before what they queue.
bool Scheduler::step() {
  if (fire_next(now_)) return true;
  if (ready_.empty()) {
    const galpi::Instant deadline = next_deadline();
    if (deadline == galpi::Instant::max()) return false;
    now_ = deadline;
    return true;
  }
  const Queued task = ready_.front();
  ready_.pop_front();
  run(task);
  return true;
}

void Scheduler::run(Queued task) noexcept {
  running_on_ = task.given_to;
  task.runnable->run();
}

}  // namespace trace
