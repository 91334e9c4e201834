#include <galpi/dispatch/event_loop.hpp>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include <galpi/core/errors.hpp>
#include <galpi/core/thread_host.hpp>
#include <galpi/core/thread_loop.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/job/cleanups.hpp>
#include <galpi/platform/compiler.hpp>

#include "platform/coarse_clock.hpp"

namespace galpi {
namespace detail {
namespace {

constinit thread_local LoopExecutor* own_loop = nullptr;

}  // namespace

// Work from the loop's own thread goes straight into ready_, with no lock and no atomic write.
// Other threads go through inbox_.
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
    collect_inbox();
    ready_.push(runnable);
  }

  TimerQueue& timers() override { return *this; }
  Executor* single_thread() noexcept override { return this; }
  [[nodiscard]] std::string name() const override { return "event loop"; }

  [[nodiscard]] bool needs_calling_thread() const noexcept override { return own_loop == this; }

  void drop_spent_work() noexcept override {
    RunQueue spent;
    if (own_loop == this) ready_.move_spent_to(spent);
    mutex_.lock();
    inbox_.move_spent_to(spent);
    mutex_.unlock();
    spent.drop_all();
  }

  Dispatcher dispatcher() override { return Dispatcher(shared_from_this()); }

  // A timer takes its turn behind what was ready when it fell due. So an idle loop fires one timer
  // and runs what that woke before the next, and a late wake-up does not change the order.
  void run_until(const bool& done) override {
    while (!done) {
      collect_inbox();
      if (ready_.empty()) {
        if (!fire_next(now())) sleep();
        continue;
      }
      for (std::size_t round = ready_.size(); round > 0 && !done && !ready_.empty(); --round) {
        run(*ready_.pop());
      }
      if (peek_deadline() == Instant::max()) continue;
      collect_inbox();
      if (!ready_.empty()) fire_overdue();
    }
  }

 private:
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

  void fire_overdue() noexcept {
    const Instant time = coarse_now();
    while (peek_deadline() <= time && fire_next(time)) {
    }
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
    closing_ = true;
    TimerQueue::close();
    // After most calls of run_blocking, only the closer still knows this loop.
    if (weak_from_this().use_count() > 1) cleanups_.add_begun(*this);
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

}  // namespace detail

EventLoop::EventLoop()
    : dispatcher_(detail::LoopExecutor::share_or_open()),
      own_(&dispatcher_.executor() == detail::own_loop ? detail::own_loop->add_user() : nullptr) {}

EventLoop::~EventLoop() {
  if (own_) own_->drop_user();
}

}  // namespace galpi
