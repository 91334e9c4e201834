#include <galpi/dispatch/event_loop.hpp>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/core/thread_host.hpp>
#include <galpi/core/thread_loop.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/dispatch/detail/loop_clock.hpp>
#include <galpi/job/cleanups.hpp>
#include <galpi/job/executor_closing.hpp>
#include <galpi/platform/compiler.hpp>

#include "platform/coarse_clock.hpp"

namespace galpi {
namespace detail {
namespace {

constinit thread_local LoopExecutor* own_loop = nullptr;

// Even the coarse clock costs a good part of a short turn, so behind a long queue it is read only
// once in this many turns.
constexpr std::size_t turns_per_look = 16;

}  // namespace

// Work from the loop's own thread goes straight into ready_, with no lock and no atomic write.
// Other threads go through inbox_.
//
// As in Kotlin, timers that have fallen due join the back of the queue together. They stay in their
// heap meanwhile, where they can still be withdrawn, and timers_turn_ keeps their place.
class LoopExecutor final : public Executor,
                           public ThreadLoop,
                           private TimerQueue,
                           public std::enable_shared_from_this<LoopExecutor> {
 public:
  LoopExecutor() noexcept : Executor(Threads::own) {}
  ~LoopExecutor() override { const std::lock_guard wait_for_dispatchers(mutex_); }

  static Dispatcher share_or_open() {
    if (ThreadLoop* loop = ThreadLoop::current()) return loop->dispatcher();
    auto loop = std::make_shared<LoopExecutor>();
    own_loop = loop.get();
    ThreadLoop::exchange_current(own_loop);
    return Dispatcher(std::move(loop));
  }

  LoopExecutor* add_user() noexcept {
    ++users_;
    return this;
  }

  void drop_user() noexcept {
    if (own_loop != this) return outlive_owner();
    if (users_ == 1) close_and_drain();
    --users_;
  }

  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override {
    if (own_loop != this) [[unlikely]] {
      return post(runnable);
    }
    if (reason == DispatchReason::timer) return runnable.run();
    if (reason == DispatchReason::yielded && peek_deadline() != Instant::max()) on_giving_way();
    collect_inbox();
    ready_.push(runnable);
  }

  TimerQueue& timers() override { return *this; }
  Executor* single_thread() noexcept override { return this; }
  [[nodiscard]] std::string name() const override { return "event loop"; }

  [[nodiscard]] bool needs_calling_thread() const noexcept override { return own_loop == this; }
  [[nodiscard]] bool is_current() const noexcept override { return own_loop == this && !closing_; }

  void drop_spent_work() noexcept override {
    RunQueue spent;
    if (own_loop == this) ready_.move_spent_to(spent);
    mutex_.lock();
    inbox_.move_spent_to(spent);
    mutex_.unlock();
    spent.drop_all();
  }

  Dispatcher dispatcher() override { return Dispatcher(shared_from_this()); }

  [[nodiscard]] Instant now() const noexcept override {
    return clock_ ? clock_->now() : TimerQueue::now();
  }

  void set_clock(std::shared_ptr<LoopClock> clock) noexcept { clock_ = std::move(clock); }

  void run_until(const bool& done) override {
    while (!done) {
      const Instant deadline = peek_deadline();
      if (deadline <= firing_until_) {
        fire_next(firing_until_);
        continue;
      }
      collect_inbox();
      if (ready_.empty()) {
        begin_firing();
        if (deadline > firing_until_) sleep();
        continue;
      }
      if (deadline != Instant::max()) queue_timers_if_due();
      timers_may_go_first_ = true;
      run(*ready_.pop());
    }
  }

 private:
  struct TimersTurn final : Runnable {
    explicit TimersTurn(LoopExecutor& owner) noexcept : loop(owner) {}

    void run() noexcept override {
      is_queued = false;
      loop.begin_firing();
    }

    LoopExecutor& loop;
    bool is_queued = false;
  };

  // Another thread has called exit(), and this loop's own may still be running it.
  void outlive_owner() noexcept {
    if (!ThreadHost::current().is_exiting()) {
      abort_on_misuse("an EventLoop must be destroyed on its own thread");
    }
    kept_past_exit_ = shared_from_this();
  }

  void run(Runnable& runnable) noexcept {
    if (closing_) [[unlikely]] {
      const Cleanups::Collecting collecting(cleanups_);
      return reject(runnable);
    }
    runnable.run();
  }

  void begin_firing() noexcept { firing_until_ = now(); }

  [[nodiscard]] bool has_overdue_timer() const noexcept {
    return peek_deadline() <= (clock_ ? clock_->now() : coarse_now());
  }

  void queue_timers_if_due() noexcept {
    if (timers_turn_.is_queued) return;
    if (ready_.size() > turns_per_look && ++turns_ % turns_per_look != 0) return;
    if (!has_overdue_timer()) return;
    timers_turn_.is_queued = true;
    ready_.push(timers_turn_);
  }

  // A turn that its budget has ended, or that of a view, may be what a timeout is waiting to stop.
  // So the timers go first. After a plain yield() they keep Kotlin's order. They do so only once
  // for each turn from ready_, since what they wake may give way too, again and again.
  GALPI_NOINLINE void on_giving_way() noexcept {
    if (!timers_may_go_first_ || caller_has_budget() || !has_overdue_timer()) return;
    timers_may_go_first_ = false;
    begin_firing();
  }

  void collect_inbox() noexcept {
    if (has_inbox_.load(std::memory_order_relaxed)) [[unlikely]] {
      take_inbox();
    }
  }

  GALPI_NOINLINE void take_inbox() noexcept {
    const std::lock_guard lock(mutex_);
    ready_.take_all(inbox_);
    has_inbox_.store(false, std::memory_order_relaxed);
  }

  GALPI_NOINLINE void post(Runnable& runnable) noexcept {
    std::unique_lock lock(mutex_);
    if (closed_) {
      lock.unlock();
      return reject(runnable);
    }
    inbox_.push(runnable);
    has_inbox_.store(true, std::memory_order_relaxed);
    changed_.notify_one();
  }

  void sleep() {
    if (clock_) return clock_->sleep_until(next_deadline());
    std::unique_lock lock(mutex_);
    if (!inbox_.empty()) return;
    if (const Instant deadline = next_deadline(); deadline == Instant::max()) {
      changed_.wait(lock);
    } else {
      changed_.wait_until(lock, deadline);
    }
  }

  void on_earlier_deadline() override {
    if (own_loop == this) return;
    const std::lock_guard lock(mutex_);
    changed_.notify_one();
  }

  void close_and_drain() noexcept {
    // After most calls of run_blocking, only the closer still knows this loop.
    const auto is_in_use = [this] { return weak_from_this().use_count() > 1; };
    ExecutorClosing closing;
    if (is_in_use()) closing.run_queued(*this);
    closing_ = true;
    TimerQueue::close();
    if (is_in_use()) cleanups_.add_begun(*this);
    for (bool drained = false; !drained;) {
      while (Runnable* runnable = ready_.pop()) run(*runnable);
      if (cleanups_.join_blocking()) continue;
      const std::lock_guard lock(mutex_);
      ready_.take_all(inbox_);
      drained = closed_ = ready_.empty();
    }
    own_loop = nullptr;
    ThreadLoop::exchange_current(nullptr);
  }

  RunQueue ready_;
  Instant firing_until_ = Instant::min();  // Timers that are due by then come before ready_.
  TimersTurn timers_turn_{*this};
  bool timers_may_go_first_ = true;
  std::size_t turns_ = 0;
  std::shared_ptr<LoopClock> clock_;  // Null for the steady clock.
  std::size_t users_ = 0;
  std::shared_ptr<LoopExecutor> kept_past_exit_;
  bool closing_ = false;
  Cleanups cleanups_;
  std::atomic<bool> has_inbox_{false};

  std::mutex mutex_;
  std::condition_variable changed_;
  RunQueue inbox_;
  bool closed_ = false;
};

void LoopClock::install(const EventLoop& loop, std::shared_ptr<LoopClock> clock) {
  if (!loop.own_) throw Misuse("an EventLoop inside run_test cannot have a clock of its own");
  loop.own_->set_clock(std::move(clock));
}

}  // namespace detail

EventLoop::EventLoop()
    : dispatcher_(detail::LoopExecutor::share_or_open()),
      own_(&dispatcher_.executor() == detail::own_loop ? detail::own_loop->add_user() : nullptr) {}

EventLoop::~EventLoop() {
  if (own_) own_->drop_user();
}

}  // namespace galpi
