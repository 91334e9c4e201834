#include "timer_thread.hpp"

#include <galpi/core/executor.hpp>
#include <galpi/support/exit_gate.hpp>

#include "platform/threads.hpp"

namespace galpi {
namespace detail {

void TimerThread::close_and_join() noexcept {
  close();
  std::unique_lock lock(mutex_);
  stopping_ = true;
  std::thread thread = std::move(thread_);
  changed_.notify_one();
  lock.unlock();
  if (thread.joinable()) thread.join();
}

std::optional<std::thread::id> TimerThread::own_thread() noexcept {
  const std::lock_guard lock(mutex_);
  return thread_.get_id();
}

void TimerThread::on_earlier_deadline() {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable() && !stopping_) {
    if (lasts_until_exit_) close_gate_at_exit();
    thread_ = std::thread(&TimerThread::run, this);
  }
  changed_.notify_one();
}

void TimerThread::run() noexcept {
  name_this_thread("galpi timers");
  const GatedThread gated(lasts_until_exit_);
  for (;;) {
    const Instant time = now();
    do {
      GatedThread::pass();
    } while (fire_next(time));
    const GateSleep asleep;
    std::unique_lock lock(mutex_);
    if (stopping_) return;
    if (const Instant deadline = next_deadline(); deadline == Instant::max()) {
      changed_.wait(lock);
    } else {
      changed_.wait_until(lock, deadline);
    }
  }
}

}  // namespace detail

TimerQueue& Executor::timers() {
  static auto* const shared = new detail::TimerThread(true);
  return *shared;
}

}  // namespace galpi
