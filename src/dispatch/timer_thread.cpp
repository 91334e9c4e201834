#include "timer_thread.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include <galpi/support/lifetime.hpp>

namespace galpi::detail {
namespace {

// Long enough that a helper which has only lost its core is seldom left behind. Slow callbacks that
// fall due together do not each get that long.
constexpr std::chrono::microseconds patience_with_helper{4000};
constexpr std::chrono::microseconds patience_with_next_helper{200};

// Another thread would only get in the way of timers that are quicker than this.
constexpr std::chrono::microseconds quick_timer{50};

// Beyond this many, one is added only when all are stuck. They may be waiting for a later timer.
constexpr int most_busy_helpers = 64;
constexpr std::chrono::milliseconds patience_with_all_helpers{100};

}  // namespace

void TimerThread::close_and_join() noexcept {
  close();
  mutex_.lock();
  is_closed_ = true;
  mutex_.unlock();
  join_threads();
}

bool TimerThread::join_threads() noexcept {
  std::unique_lock lock(mutex_);
  std::thread ending;
  if (thread_.joinable()) {
    // First, so that a timer is either seen below or starts another thread.
    forget_server(false);
    changed_.notify_all();
    if (peek_deadline() != Instant::max()) return false;
    ending = std::move(thread_);
  }
  lock.unlock();
  const bool had_thread = ending.joinable();
  if (had_thread) ending.join();
  return helpers_.join_threads() || had_thread;
}

bool TimerThread::forget_threads() noexcept {
  start_afresh(mutex_, changed_, thread_, has_helper_);
  busy_helpers_ = 0;
  forget_server(true);
  return helpers_.forget_threads() && peek_deadline() == Instant::max();
}

std::optional<std::thread::id> TimerThread::own_thread() noexcept {
  const std::lock_guard lock(mutex_);
  return thread_.get_id();
}

bool TimerThread::has_calling_thread() noexcept {
  return helpers_.has_calling_thread() || own_thread() == std::this_thread::get_id();
}

void TimerThread::on_earlier_deadline() {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable() && !is_closed_) {
    thread_ = ThreadHost::current().start_thread(kind_, "galpi timers", [this] { keep_time(); });
  }
  changed_.notify_all();
}

void TimerThread::fire_brief(Instant time) noexcept {
  if (clients_ != Clients::pool) return;
  while (!has_helper_.load(std::memory_order_acquire) && fire_next(time, Timer::Firing::brief)) {
    count_turn();
  }
}

void TimerThread::keep_time() noexcept {
  for (;;) {
    const Instant time = now();
    const Instant standby = standby_.load(std::memory_order_relaxed);
    if (time >= standby) fire_brief(time);
    if (is_due(time, clients_ == Clients::pool ? Timer::Firing::slow : Timer::Firing::brief)) {
      call_helper();
    }
    const Idle idle;
    std::unique_lock lock(mutex_);
    if (thread_.get_id() != std::this_thread::get_id()) return;
    if (has_helper_) {
      watch_helper(lock);
    } else if (const Instant deadline = next_deadline(); deadline == Instant::max()) {
      changed_.wait(lock);
    } else {
      changed_.wait_until(lock, std::max(deadline, standby));
    }
  }
}

void TimerThread::call_helper() noexcept {
  {
    const std::lock_guard lock(mutex_);
    if (has_helper_.exchange(true)) return;
    helper_busy_since_ = Instant::max();
    ++busy_helpers_;
  }
  try {
    return helpers_.run(*this, ElasticThreads::Shortage::refuse);
  } catch (const std::exception&) {
    // A timer that holds up others is better than one that never fires.
    const std::lock_guard lock(mutex_);
    has_helper_ = false;
    --busy_helpers_;
  }
  for (const Instant time = now(); fire_next(time);) count_turn();
}

void TimerThread::watch_helper(std::unique_lock<std::mutex>& lock) noexcept {
  const Instant time = now();
  const auto patience = was_last_helper_stuck_ ? patience_with_next_helper : patience_with_helper;
  Instant limit = std::min(helper_busy_since_, time) + patience;
  if (busy_helpers_ >= most_busy_helpers && helper_busy_since_ != Instant::max()) {
    limit = std::max(limit, last_firing_ + patience_with_all_helpers);
  }
  if (time < limit) {
    changed_.wait_until(lock, limit);
    return;
  }
  ++helpers_left_behind_;
  has_helper_ = false;
  was_last_helper_stuck_ = peek_deadline() <= time;
}

void TimerThread::run() noexcept {
  std::unique_lock lock(mutex_);
  const std::uint64_t number = helpers_left_behind_;
  const auto is_left_behind = [&] { return number != helpers_left_behind_; };
  helper_busy_since_ = now();
  for (bool goes_on = true; goes_on;) {
    const Instant time = last_firing_ = now();
    lock.unlock();
    goes_on = fire_next(time);
    const auto length = now() - time;
    count_turn();
    lock.lock();
    if (length >= quick_timer) continue;
    if (is_left_behind()) break;
    helper_busy_since_ += now() - time;
  }
  --busy_helpers_;
  if (!is_left_behind()) {
    has_helper_ = false;
    was_last_helper_stuck_ = false;
  }
  changed_.notify_all();
}

}  // namespace galpi::detail
