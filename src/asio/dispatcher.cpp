#include <galpi/asio/dispatcher.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <boost/asio/steady_timer.hpp>

#include <galpi/core/errors.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/core/unhandled.hpp>

#include "callers_loop.hpp"
#include "context_client.hpp"
#include "nested_poll.hpp"

namespace galpi {
namespace {

namespace asio = boost::asio;

/// Runnables wait in this object's queue, and Asio gets a handler for each that runs the oldest. So
/// nothing is lost with the handlers that a context destroys. Every use of the context is made
/// under the lock, which its destructor takes too.
class AsioLoop final : public detail::ContextClient,
                       public detail::TurnPoster,
                       public Executor,
                       public detail::CallersLoop,
                       private TimerQueue {
 public:
  AsioLoop(const asio::any_io_executor& executor, AsioThreads threads)
      : CallersLoop(this),
        threads_(threads),
        context_(asio::query(executor, asio::execution::context)),
        last_runner_(detail::prepare_for_polls(context_)),
        executor_(asio::require(executor, asio::execution::blocking.never)) {}

  /// Asio's handlers keep the object alive; the last Dispatcher only frees it from the context.
  static Dispatcher make(const asio::any_io_executor& executor, AsioThreads threads) {
    const auto loop = std::make_shared<AsioLoop>(executor, threads);
    loop->register_with(executor);
    return Dispatcher(std::shared_ptr<Executor>(loop.get(), [loop](Executor* /*unused*/) {
      loop->release_context();
      loop->unregister();
    }));
  }

  void dispatch(Runnable& runnable, DispatchReason /*reason*/) noexcept override {
    std::unique_lock lock(mutex_);
    if (has_released_context_) {
      lock.unlock();
      return reject(runnable);
    }
    queue_.push(runnable);
    if (executor_) executor_.execute([self = share()] { self->take_turn(self, false); });
  }

  bool post_turn_again() override {
    const std::lock_guard lock(mutex_);
    if (executor_) executor_.execute([self = share()] { self->take_turn(self, true); });
    return static_cast<bool>(executor_);
  }

  void drop_spent_work() noexcept override {
    RunQueue spent;
    mutex_.lock();
    queue_.move_spent_to(spent);
    mutex_.unlock();
    spent.drop_all();
  }

  [[nodiscard]] TimerQueue& timers() override { return *this; }

  [[nodiscard]] Executor* single_thread() noexcept override {
    return threads_ == AsioThreads::one ? this : nullptr;
  }

  [[nodiscard]] bool is_serial() const noexcept override { return threads_ == AsioThreads::one; }

  [[nodiscard]] bool needs_calling_thread() const noexcept override {
    const std::lock_guard lock(mutex_);
    if (!executor_) return !has_released_context_ && destroyer_ == std::this_thread::get_id();
    return detail::is_abandoned(executor_) ||
           (threads_ == AsioThreads::one && detail::runs_context_of(executor_));
  }

  [[nodiscard]] bool is_current() const noexcept override {
    const std::lock_guard lock(mutex_);
    return executor_ && detail::runs_inside(executor_);
  }

  [[nodiscard]] bool can_poll_here() const noexcept override {
    const std::lock_guard lock(mutex_);
    return executor_ && detail::runs_context_of(executor_);
  }

  // This thread runs the context, so that is alive.
  void poll(BlockedThread& thread) noexcept override {
    std::unique_lock lock(mutex_);
    const asio::any_io_executor executor = executor_;
    lock.unlock();
    if (!executor) return;
    if (detail::runs_inside(executor)) return thread.run_awaited(*this);
    call_and_report([&] {
      executor.execute([self = share()] {
        if (BlockedThread* blocked = BlockedThread::serving()) blocked->run_awaited(*self);
      });
    });
    detail::poll_context_of(executor, thread);
  }

  [[nodiscard]] std::string name() const override {
    const std::lock_guard lock(mutex_);
    return executor_ && detail::is_stopped(executor_) ? "asio, whose io_context is stopped"
                                                      : "asio";
  }

  [[nodiscard]] asio::any_io_executor asio_executor() const noexcept override {
    const std::lock_guard lock(mutex_);
    return executor_;
  }

  [[nodiscard]] std::string metrics_name() const override { return "asio"; }

  void stop_posting() noexcept override {
    {
      const std::lock_guard lock(mutex_);
      timer_.reset();
      executor_ = nullptr;
      destroyer_ = std::this_thread::get_id();
    }
    close();
  }

  bool finish_pending() noexcept override {
    while (Runnable* runnable = take_oldest()) reject(*runnable);
    return true;
  }

  [[nodiscard]] const TimerQueue* clock() const noexcept override { return this; }

  void release_context() noexcept override {
    stop_posting();
    {
      const std::lock_guard lock(mutex_);
      has_released_context_ = true;
    }
    finish_pending();
  }

 private:
  std::shared_ptr<AsioLoop> share() { return {shared_from_this(), this}; }

  [[nodiscard]] std::shared_ptr<const CallersLoop> share_loop() const noexcept override {
    return {shared_from_this(), this};
  }

  Runnable* take_oldest() noexcept {
    const std::lock_guard lock(mutex_);
    return queue_.pop();
  }

  void take_turn(const std::shared_ptr<AsioLoop>& self, bool was_put_off) {
    if (detail::is_polling(context_)) [[unlikely]] {
      return detail::put_off_turn(context_, self);
    }
    last_runner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    if (was_put_off) detail::take_up_turns(context_);
    const CallersLoop::Turn turn(*this);
    if (Runnable* runnable = take_oldest()) runnable->run();
    // A timer that is withdrawn says nothing, and the one left waiting would keep run() going.
    if (armed_.load(std::memory_order_relaxed) && peek_deadline() == Instant::max()) arm();
  }

  void on_earlier_deadline() override { arm(); }

  void arm() {
    const std::lock_guard lock(mutex_);
    if (!executor_) return;
    if (!timer_) timer_.emplace(executor_);
    const Instant deadline = next_deadline();
    armed_.store(false, std::memory_order_relaxed);
    timer_->expires_at(deadline);  // Cancels the earlier wait.
    if (deadline == Instant::max()) return;
    timer_->async_wait([self = share()](const boost::system::error_code& cancelled) {
      if (!cancelled) return self->fire_due_timers();
      // The wait that was to replace this one may have found no memory.
      if (!self->armed_.load(std::memory_order_relaxed)) self->arm();
    });
    armed_.store(true, std::memory_order_relaxed);
  }

  void fire_due_timers() {
    const Instant time = now();
    while (fire_next(time)) {
    }
    arm();
  }

  const AsioThreads threads_;
  asio::execution_context& context_;  // These two are only for its handlers.
  detail::LastRunner& last_runner_;
  std::atomic<bool> armed_{false};

  mutable std::mutex mutex_;        // Guards the rest.
  asio::any_io_executor executor_;  // Empty once the context is going.
  std::optional<asio::steady_timer> timer_;
  RunQueue queue_;
  std::thread::id destroyer_;  // Of the context. It alone empties the queue from then on.
  bool has_released_context_ = false;
};

}  // namespace

Dispatcher asio_dispatcher(const asio::any_io_executor& executor, AsioThreads threads) {
  if (!executor) throw Misuse("asio_dispatcher needs an executor, but was given an empty one");
  return AsioLoop::make(executor, threads);
}

}  // namespace galpi
