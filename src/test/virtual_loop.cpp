#include "virtual_loop.hpp"

#include <algorithm>

#include <galpi/test/run_test.hpp>

namespace galpi::detail {
namespace {

// Who waits can change while other threads work, so an idle loop asks again this often.
constexpr auto idle_poll = std::chrono::milliseconds(20);

Instant real_now() { return std::chrono::steady_clock::now(); }

}  // namespace

VirtualLoop::~VirtualLoop() { const std::lock_guard wait_for_dispatchers(mutex_); }

void VirtualLoop::dispatch(Runnable& runnable, DispatchReason reason) noexcept {
  if (reason == DispatchReason::timer && std::this_thread::get_id() == thread_) {
    return runnable.run();
  }
  std::unique_lock lock(mutex_);
  if (closed_) {
    lock.unlock();
    return reject(runnable);
  }
  ready_.push(runnable);
  changed_.notify_one();
}

void VirtualLoop::run_until(const bool& done) {
  while (!done) {
    if (!step() && !jump_to_next_timer(Instant::max())) wait_for_other_threads();
  }
}

void VirtualLoop::run_current() {
  while (step()) {
  }
}

void VirtualLoop::advance_time_by(Duration length) {
  const Instant target = length.after(now());
  while (now() < target) {
    run_current();
    if (!jump_to_next_timer(target)) now_ = std::max(now(), target);
  }
}

void VirtualLoop::set_timeout(Duration timeout) noexcept {
  timeout_ = timeout;
  real_deadline_ = timeout.after(real_now());
}

void VirtualLoop::close_and_drain() noexcept {
  std::unique_lock lock(mutex_);
  closed_ = true;
  RunQueue left;
  left.take_all(ready_);
  lock.unlock();
  TimerQueue::close();
  while (Runnable* runnable = left.pop()) reject(*runnable);
}

// Timers fall due only when the queue is empty, so they all come before what they wake.
bool VirtualLoop::step() {
  if (real_now() > real_deadline_)
    give_up("did not finish in " + to_string(timeout_) + " of real time");
  if (fire_next(now())) return true;
  std::unique_lock lock(mutex_);
  Runnable* const runnable = ready_.pop();
  lock.unlock();
  if (runnable) runnable->run();
  return runnable != nullptr;
}

bool VirtualLoop::jump_to_next_timer(Instant before) noexcept {
  const Instant deadline = next_deadline();
  if (deadline >= before) return false;
  now_ = std::max(now(), deadline);
  return true;
}

void VirtualLoop::wait_for_other_threads() {
  const auto has_work = [this] { return !ready_.empty() || peek_deadline() != Instant::max(); };
  for (const Instant idle_since = real_now(); real_now() <= real_deadline_;) {
    // Asked before the queue is looked at: a thread that has left the tree has queued its work.
    const Instant limit = watch_.patience().after(idle_since);
    std::unique_lock lock(mutex_);
    if (changed_.wait_until(lock, std::min(limit, real_now() + idle_poll), has_work)) return;
    lock.unlock();
    if (real_now() >= limit) give_up("can never finish");
  }
}

void VirtualLoop::give_up(const std::string& reason) {
  throw TestStuck("the test " + reason + ". At " + to_string(now().time_since_epoch()) +
                  " of virtual time:\n" + watch_.list_waiters());
}

void VirtualLoop::on_earlier_deadline() {
  const std::lock_guard lock(mutex_);
  changed_.notify_one();
}

}  // namespace galpi::detail
