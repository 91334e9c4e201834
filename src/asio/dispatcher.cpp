#include <galpi/asio/dispatcher.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

#include <galpi/core/errors.hpp>
#include <galpi/core/timers.hpp>

#include "resident.hpp"

namespace galpi {
namespace {

namespace asio = boost::asio;

/// Runnables wait in this object's queue, and Asio gets a handler for each that runs the oldest. So
/// nothing is lost with the handlers that a context destroys. Every use of the context is made
/// under the lock, which its destructor takes too.
class AsioLoop final : public detail::Resident, public Executor, private TimerQueue {
 public:
  AsioLoop(const asio::any_io_executor& executor, AsioThreads threads)
      : threads_(threads), executor_(asio::require(executor, asio::execution::blocking.never)) {
    const asio::any_io_executor innermost = detail::innermost_executor(executor);
    if (const auto* plain = detail::target_of<asio::io_context::executor_type>(innermost)) {
      io_context_ = &plain->context();
    } else if (const auto* pool = detail::target_of<asio::thread_pool::executor_type>(innermost)) {
      thread_pool_ = &pool->context();
    }
  }

  /// Asio's handlers keep the object alive; the last Dispatcher only frees it from the context.
  static Dispatcher make(const asio::any_io_executor& executor, AsioThreads threads) {
    const auto loop = std::make_shared<AsioLoop>(executor, threads);
    loop->move_in(executor);
    return Dispatcher(std::shared_ptr<Executor>(loop.get(), [loop](Executor* /*unused*/) {
      loop->evict();
      loop->move_out();
    }));
  }

  void dispatch(Runnable& runnable, DispatchReason /*reason*/) noexcept override {
    std::unique_lock lock(mutex_);
    if (evicted_) {
      lock.unlock();
      return reject(runnable);
    }
    queue_.push(runnable);
    if (executor_) executor_.execute([self = share()] { self->run_oldest(); });
  }

  [[nodiscard]] TimerQueue& timers() override { return *this; }

  [[nodiscard]] Executor* single_thread() noexcept override {
    return threads_ == AsioThreads::one ? this : nullptr;
  }

  [[nodiscard]] bool needs_calling_thread() const noexcept override {
    const std::lock_guard lock(mutex_);
    if (thread_pool_) return thread_pool_->get_executor().running_in_this_thread();
    return io_context_ &&
           (io_context_->stopped() || io_context_->get_executor().running_in_this_thread());
  }

  [[nodiscard]] std::string name() const override {
    const std::lock_guard lock(mutex_);
    return io_context_ && io_context_->stopped() ? "asio, whose io_context is stopped" : "asio";
  }

  void give_notice() noexcept override {
    {
      const std::lock_guard lock(mutex_);
      timer_.reset();
      executor_ = nullptr;
      io_context_ = nullptr;
      thread_pool_ = nullptr;
    }
    close();
  }

  bool settle() noexcept override {
    while (Runnable* runnable = take_oldest()) reject(*runnable);
    return true;
  }

  void evict() noexcept override {
    give_notice();
    {
      const std::lock_guard lock(mutex_);
      evicted_ = true;
    }
    settle();
  }

 private:
  std::shared_ptr<AsioLoop> share() { return {shared_from_this(), this}; }

  Runnable* take_oldest() noexcept {
    const std::lock_guard lock(mutex_);
    return queue_.pop();
  }

  void run_oldest() {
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
  std::atomic<bool> armed_{false};

  mutable std::mutex mutex_;        // Guards the rest.
  asio::any_io_executor executor_;  // Empty once the context is going.
  asio::io_context* io_context_ = nullptr;
  asio::thread_pool* thread_pool_ = nullptr;
  std::optional<asio::steady_timer> timer_;
  RunQueue queue_;
  bool evicted_ = false;
};

}  // namespace

Dispatcher asio_dispatcher(const asio::any_io_executor& executor, AsioThreads threads) {
  if (!executor) throw Misuse("asio_dispatcher needs an executor, but was given an empty one");
  return AsioLoop::make(executor, threads);
}

}  // namespace galpi
