#include <galpi/core/timers.hpp>

#include <algorithm>
#include <mutex>
#include <new>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/background_work.hpp>
#include <galpi/core/detail/coroutine.hpp>

#include "runtime_link.hpp"

namespace galpi {
namespace {

// A wide heap is shallow, and a node's children share a cache line.
constexpr std::size_t arity = 4;
// Timers with one deadline keep their order unless half this many others began between them.
constexpr std::uint32_t order_period = 1U << 29U;
constexpr std::size_t capacity_always_kept = 4096;

TimerQueue& shared_queue() { return detail::runtime().shared_timers(); }

}  // namespace

bool Timer::start(TimerQueue& queue, Duration wait) { return start(queue, wait, Firing::brief); }

bool Timer::start(TimerQueue& queue, Duration wait, Firing firing) {
  return start_at(queue, wait.after(queue.now()), firing);
}

bool Timer::start_at(TimerQueue& queue, Instant deadline, Firing firing) {
  is_slow_ = firing == Firing::slow ? 1 : 0;
  const detail::Coroutine* const running = detail::Activation::running_here();
  if (running) detail::this_thread_state().innermost->budget().on_timer_started();
  const bool outlasts = running && running->is_cleanup() && !queue.is_virtual();
  outlasts_queue_ = outlasts ? 1 : 0;
  if (queue.knows_background_) [[unlikely]] {
    is_background_ = running && running->context().get<detail::BackgroundWork>() ? 1 : 0;
  }
  if (queue.add(*this, deadline)) return true;
  if (!outlasts) return false;
  const Duration left = deadline - queue.now();
  return shared_queue().add(*this, left.after(shared_queue().now()));
}

void Timer::stop() noexcept {
  while (TimerQueue* const queue = queue_.load(std::memory_order_acquire)) {
    const std::lock_guard lock(queue->lock_);
    if (queue != queue_.load(std::memory_order_relaxed)) continue;
    if (position_ != not_queued) queue->erase(position_);
    return;
  }
}

Instant TimerQueue::now() const noexcept { return std::chrono::steady_clock::now(); }

Instant TimerQueue::next_deadline() noexcept {
  const std::lock_guard lock(lock_);
  is_served_ = true;
  announced_ = peek_deadline();
  return announced_;
}

bool TimerQueue::is_due(Instant time, Timer::Firing at_least) noexcept {
  const std::lock_guard lock(lock_);
  if (heap_.empty() || heap_.front().deadline > time) return false;
  return at_least == Timer::Firing::brief || heap_.front().timer->is_slow_;
}

bool TimerQueue::has_foreground_timer() noexcept {
  const std::lock_guard lock(lock_);
  return heap_.size() > in_background_;
}

bool TimerQueue::fire_next(Instant time) noexcept { return fire_next(time, Timer::Firing::slow); }

bool TimerQueue::fire_next(Instant time, Timer::Firing at_most) noexcept {
  HeldLock lock(lock_);
  if (heap_.empty() || heap_.front().deadline > time) return false;
  const auto [deadline, timer] = heap_.front();
  if (at_most == Timer::Firing::brief && timer->is_slow_) return false;
  erase(0);
  if (closed_ && timer->outlasts_queue_ && move_to_shared_queue(*timer, deadline)) return true;
  const bool is_timed = detail::is_active(detail::Observer::metrics) && !closed_ && !is_virtual();
  if (is_timed) detail::timer_lateness = std::max(now(), deadline) - deadline;
  timer->fire(lock, closed_);
  if (is_timed) detail::timer_lateness = {};
  return true;
}

// Under lock_, so that stop() finds the timer in one of the two.
bool TimerQueue::move_to_shared_queue(Timer& timer, Instant deadline) noexcept try {
  TimerQueue& shared = shared_queue();
  shared.on_earlier_deadline();  // Only the first call can fail, as it starts the thread.
  {
    const std::lock_guard lock(shared.lock_);
    shared.insert(timer, Duration(deadline - now()).after(shared.now()));
  }
  shared.on_earlier_deadline();
  return true;
} catch (const std::exception&) {
  return false;
}

void TimerQueue::close() noexcept {
  lock_.lock();
  closed_ = true;
  lock_.unlock();
  while (fire_next(Instant::max())) {
  }
}

void TimerQueue::forget_server(bool is_forked_child) noexcept {
  if (!is_forked_child) lock_.lock();
  is_served_ = false;
  announced_ = Instant::max();
  lock_.unlock();
}

void TimerQueue::insert(Timer& timer, Instant deadline) {
  if (heap_.size() == Timer::not_queued) throw std::bad_alloc();
  heap_.push_back({deadline, &timer});
  timer.creation_order_ = created_++ % order_period;
  if (timer.is_background_) ++in_background_;
  settle(heap_.size() - 1, heap_.back());
  timer.queue_.store(this, std::memory_order_release);
}

bool TimerQueue::add(Timer& timer, Instant deadline) {
  std::unique_lock lock(lock_);
  if (closed_) return false;
  insert(timer, deadline);
  if (deadline >= announced_) return true;
  // The call may have to start whoever serves the queue. That can fail, so no other timer may
  // count on it.
  if (is_served_) announced_ = deadline;
  lock.unlock();
  try {
    on_earlier_deadline();
  } catch (...) {
    lock.lock();
    announced_ = Instant::max();
    if (timer.position_ == Timer::not_queued) return true;  // It has fired all the same.
    erase(timer.position_);
    throw;
  }
  return true;
}

bool TimerQueue::precedes(const Entry& left, const Entry& right) noexcept {
  if (left.deadline != right.deadline) return left.deadline < right.deadline;
  const std::uint32_t left_order = left.timer->creation_order_;
  return (left_order - right.timer->creation_order_) % order_period >= order_period / 2;
}

void TimerQueue::erase(std::size_t position) noexcept {
  heap_[position].timer->position_ = Timer::not_queued;
  if (heap_[position].timer->is_background_) --in_background_;
  const Entry last = heap_.back();
  heap_.pop_back();
  if (position < heap_.size()) settle(position, last);
  if (heap_.empty()) earliest_.store(Instant::max(), std::memory_order_relaxed);
  if (heap_.capacity() > capacity_always_kept && heap_.size() < heap_.capacity() / 8) {
    heap_.shrink_to_fit();
  }
}

// Moves `entry` from the hole at `position` up or down to where it belongs.
void TimerQueue::settle(std::size_t position, Entry entry) noexcept {
  const auto fill_hole_from = [&](std::size_t other) {
    heap_[position] = heap_[other];
    heap_[position].timer->position_ = static_cast<std::uint32_t>(position);
    position = other;
  };
  while (position > 0 && precedes(entry, heap_[(position - 1) / arity])) {
    fill_hole_from((position - 1) / arity);
  }
  for (std::size_t first = 0; (first = position * arity + 1) < heap_.size();) {
    std::size_t least = first;
    for (std::size_t child = first + 1; child < std::min(first + arity, heap_.size()); ++child) {
      if (precedes(heap_[child], heap_[least])) least = child;
    }
    if (!precedes(heap_[least], entry)) break;
    fill_hole_from(least);
  }
  heap_[position] = entry;
  entry.timer->position_ = static_cast<std::uint32_t>(position);
  earliest_.store(heap_.front().deadline, std::memory_order_relaxed);
}

}  // namespace galpi
