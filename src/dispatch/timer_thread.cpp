#include "timer_thread.hpp"

#include <utility>

#include <galpi/support/lifetime.hpp>

namespace galpi::detail {

void TimerThread::close_and_join() noexcept {
  close();
  mutex_.lock();
  is_closed_ = true;
  mutex_.unlock();
  join_threads();
}

bool TimerThread::join_threads() noexcept {
  std::unique_lock lock(mutex_);
  if (!thread_.joinable()) return false;
  // First, so that a timer is either seen below or starts another thread.
  forget_server(false);
  changed_.notify_all();
  if (peek_deadline() != Instant::max()) return false;
  std::thread ending = std::move(thread_);
  lock.unlock();
  ending.join();
  return true;
}

bool TimerThread::forget_threads() noexcept {
  start_afresh(mutex_, changed_, thread_);
  forget_server(true);
  return peek_deadline() == Instant::max();
}

std::optional<std::thread::id> TimerThread::own_thread() noexcept {
  const std::lock_guard lock(mutex_);
  return thread_.get_id();
}

void TimerThread::on_earlier_deadline() {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable() && !is_closed_) {
    thread_ = ThreadHost::current().start_thread(kind_, "galpi timers", [this] { run(); });
  }
  changed_.notify_all();
}

void TimerThread::run() noexcept {
  for (;;) {
    for (const Instant time = now(); fire_next(time);) count_turn();
    const Idle idle;
    std::unique_lock lock(mutex_);
    if (thread_.get_id() != std::this_thread::get_id()) return;
    if (const Instant deadline = next_deadline(); deadline == Instant::max()) {
      changed_.wait(lock);
    } else {
      changed_.wait_until(lock, deadline);
    }
  }
}

}  // namespace galpi::detail
