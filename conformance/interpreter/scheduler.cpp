#include "scheduler.hpp"

#include <chrono>
#include <memory>
#include <utility>

#include <galpi/dispatch/detail/loop_clock.hpp>

namespace trace {
namespace {

class JumpingClock final : public galpi::detail::LoopClock {
 public:
  explicit JumpingClock(const World& world) : world_(world) {}

  [[nodiscard]] galpi::Instant now() const noexcept override { return now_; }

  void sleep_until(galpi::Instant deadline) override {
    if (deadline == galpi::Instant::max()) world_.refuse("a non-cancellable block waits for ever");
    now_ = deadline;
  }

 private:
  const World& world_;
  galpi::Instant now_;
};

/// Sets a flag while it runs another runnable, and then deletes itself.
class FlaggedTask final : public galpi::Runnable {
 public:
  FlaggedTask(galpi::Runnable& task, bool& flag) : task_(task), flag_(flag) {}

  void on_rejected() noexcept override { task_.on_rejected(); }

  void run() noexcept override {
    const bool before = std::exchange(flag_, true);
    task_.run();
    flag_ = before;
    delete this;
  }

 private:
  galpi::Runnable& task_;
  bool& flag_;
};

class OtherExecutor final : public galpi::Executor {
 public:
  OtherExecutor(galpi::Dispatcher loop, bool& is_running)
      : loop_(std::move(loop)), is_running_(is_running) {}

  void dispatch(galpi::Runnable& runnable, galpi::DispatchReason reason) noexcept override {
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): with no memory, the run is over
    loop_.executor().dispatch(*new FlaggedTask(runnable, is_running_), reason);
  }

  galpi::TimerQueue& timers() override { return loop_.executor().timers(); }
  Executor* single_thread() noexcept override { return this; }
  [[nodiscard]] bool is_serial() const noexcept override { return true; }
  [[nodiscard]] std::string name() const override { return "other"; }

 private:
  galpi::Dispatcher loop_;
  bool& is_running_;
};

}  // namespace

Scheduler::Scheduler(const World& world)
    : other_(galpi::make_dispatcher<OtherExecutor>(loop_.dispatcher(), is_on_other_)) {
  galpi::detail::LoopClock::install(loop_, std::make_shared<JumpingClock>(world));
}

Long Scheduler::milliseconds() const {
  return timers().now().time_since_epoch() / std::chrono::milliseconds(1);
}

}  // namespace trace
