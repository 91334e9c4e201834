#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include <galpi/core/thread_loop.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/core/waiter.hpp>

#include "outside_waits.hpp"

namespace galpi::detail {

class Activation;
class Schedule;
class UnconfinedTestExecutor;

/// The real time that a stuck test's coroutines get to unwind.
inline constexpr auto unwinding_time = std::chrono::seconds(10);

/// One thread, one queue, and a clock that jumps when the queue is empty. The queue is first in,
/// first out, unless a Schedule chooses from it.
class VirtualLoop final : public Executor,
                          public ThreadLoop,
                          private TimerQueue,
                          public std::enable_shared_from_this<VirtualLoop> {
 public:
  /// What the loop asks when it has nothing to do, or has run out of real time.
  class Watch {
   public:
    /// For how long another thread may yet bring work.
    [[nodiscard]] virtual Duration patience() = 0;
    [[nodiscard]] virtual std::string list_waiters() = 0;
    /// Whether the body has returned, and the test waits for what that has launched.
    [[nodiscard]] virtual bool has_only_children_left() = 0;

   protected:
    ~Watch() = default;
  };

  /// What a Schedule may do with a dispatcher's work.
  enum class Order : std::uint8_t { any, of_arrival };

  /// `schedule` may be null. It must last until close_and_drain().
  VirtualLoop(Watch& watch, Schedule* schedule, Duration outside_time);
  ~VirtualLoop() override;

  [[nodiscard]] bool is_serial() const noexcept override { return true; }
  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override {
    enqueue(runnable, reason, Order::any);
  }
  void enqueue(Runnable& runnable, DispatchReason reason, Order order) noexcept;
  TimerQueue& timers() override { return *this; }
  Executor* single_thread() noexcept override { return this; }
  [[nodiscard]] bool needs_calling_thread() const noexcept override {
    return std::this_thread::get_id() == thread_;
  }
  [[nodiscard]] bool is_current() const noexcept override {
    return needs_calling_thread() && !closed_;  // Only that thread closes it.
  }
  [[nodiscard]] std::string name() const override { return "test"; }

  Dispatcher dispatcher() override { return Dispatcher(shared_from_this()); }

  [[nodiscard]] Dispatcher unconfined_dispatcher();
  [[nodiscard]] UnconfinedTestExecutor& unconfined() const noexcept { return *unconfined_; }

  /// Throws: TestStuck, as do the next three when real time runs out.
  void run_until(const bool& done) override;
  /// Returns false if it has stopped because one of the coroutines has advanced the clock.
  bool run_current(std::size_t most_steps = SIZE_MAX);
  void advance_time_by(Duration length);
  void advance_until_idle();

  [[nodiscard]] Instant now() const noexcept override { return now_.load(); }

  /// Gives what follows this much real time.
  void set_timeout(Duration timeout) noexcept;

  /// Cancels and unwinds whatever is queued or in a delay, now and later.
  void close_and_drain() noexcept;

  [[nodiscard]] bool is_closed() noexcept;

  /// Whether the calling thread is the test's, and its real time has run out.
  [[nodiscard]] bool is_overtime_here() const noexcept;

  [[nodiscard]] Schedule* schedule() const noexcept { return schedule_; }

  /// Under a Schedule, lets others run before `caller` goes on, as a pool's other threads would. It
  /// does not check for cancellation. Returns what suspend() must return.
  [[nodiscard]] bool preempt(const Caller& caller) noexcept override;

 private:
  struct Pause final : Waiter {
    [[nodiscard]] std::string describe() const override { return "its next turn"; }
  };

  [[nodiscard]] bool is_virtual() const noexcept override { return true; }
  void skip_to(Instant time) override;
  void hold_back_for(const std::weak_ptr<const OutsideWait>& wait) override { outside_.add(wait); }

  void refuse_overtime();
  [[nodiscard]] bool has_foreground_work() noexcept;
  bool step();
  bool step_as_scheduled();
  Runnable* take_ready(std::size_t position) noexcept;
  void end_pauses() noexcept;
  bool pause_before_jump(Instant time);
  bool jump_to_next_timer(Instant before) noexcept;
  void jump_to(Instant time) noexcept;
  void wait_for_other_threads();
  [[nodiscard]] std::string describe_stuck(const std::string& reason);
  void on_earlier_deadline() override;

  Watch& watch_;
  Schedule* schedule_;
  const std::thread::id thread_ = std::this_thread::get_id();
  std::atomic<Instant> now_{Instant{}};
  std::size_t jumps_ = 0;  // Of the clock, each with nothing ready.
  const std::unique_ptr<UnconfinedTestExecutor> unconfined_;
  Duration timeout_;
  Instant real_deadline_ = Instant::max();
  std::exception_ptr overtime_;  // The TestStuck of that deadline, once it has passed.

  OutsideWaits outside_;
  Duration paused_;  // The real time given to those since paused_at_ last changed.
  std::pair<Instant, std::uint32_t> paused_at_;  // The time, and which timer is the next to fire.

  std::deque<Pause> pauses_;  // A coroutine reads its pause when its turn comes, so they all stay.
  std::size_t pauses_ended_ = 0;
  const Activation* beneath_step_ = nullptr;

  std::mutex mutex_;
  std::condition_variable changed_;
  RunQueue ready_;
  RunQueue ready_in_order_;              // Only under a Schedule.
  std::size_t ready_in_foreground_ = 0;  // Of both queues.
  bool closed_ = false;
};

}  // namespace galpi::detail
