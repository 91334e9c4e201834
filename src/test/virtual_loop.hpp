#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include <galpi/core/thread_loop.hpp>
#include <galpi/core/timers.hpp>

namespace galpi::detail {

/// One thread, one first-in first-out queue, and a clock that jumps when the queue is empty.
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

   protected:
    ~Watch() = default;
  };

  explicit VirtualLoop(Watch& watch) noexcept : watch_(watch) {}
  ~VirtualLoop() override;

  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override;
  TimerQueue& timers() override { return *this; }
  Executor* single_thread() noexcept override { return this; }
  [[nodiscard]] std::string name() const override { return "test"; }

  Dispatcher dispatcher() override { return Dispatcher(shared_from_this()); }

  /// Throws: TestStuck, as do the next two when real time runs out.
  void run_until(const bool& done) override;
  void run_current();
  void advance_time_by(Duration length);

  [[nodiscard]] Instant now() const noexcept override { return now_.load(); }

  /// Gives what follows this much real time.
  void set_timeout(Duration timeout) noexcept;

  /// Cancels and unwinds whatever is queued or in a delay, now and later.
  void close_and_drain() noexcept;

 private:
  bool step();
  bool jump_to_next_timer(Instant before) noexcept;
  void wait_for_other_threads();
  [[noreturn]] void give_up(const std::string& reason);
  void on_earlier_deadline() override;

  Watch& watch_;
  const std::thread::id thread_ = std::this_thread::get_id();
  std::atomic<Instant> now_{Instant{}};
  Duration timeout_;
  Instant real_deadline_ = Instant::max();

  std::mutex mutex_;
  std::condition_variable changed_;
  RunQueue ready_;
  bool closed_ = false;
};

}  // namespace galpi::detail
