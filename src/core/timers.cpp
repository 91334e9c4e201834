#include <galpi/core/timers.hpp>

#include <algorithm>
#include <mutex>

namespace galpi {
namespace {

// A wide heap is shallow, and a node's children share a cache line.
constexpr std::size_t arity = 4;
constexpr std::size_t capacity_always_kept = 4096;

}  // namespace

bool Timer::start(TimerQueue& queue, Duration wait) {
  queue_ = &queue;
  return queue.add(*this, wait.after(queue.now()));
}

void Timer::stop() noexcept {
  if (!queue_) return;
  const std::lock_guard lock(queue_->lock_);
  if (position_ != not_queued) queue_->erase(position_);
}

Instant TimerQueue::now() const noexcept { return std::chrono::steady_clock::now(); }

Instant TimerQueue::next_deadline() noexcept {
  const std::lock_guard lock(lock_);
  is_served_ = true;
  announced_ = peek_deadline();
  return announced_;
}

bool TimerQueue::fire_next(Instant time) noexcept {
  HeldLock lock(lock_);
  if (heap_.empty() || heap_.front().deadline > time) return false;
  Timer& timer = *heap_.front().timer;
  erase(0);
  timer.fire(lock, closed_);
  return true;
}

void TimerQueue::close() noexcept {
  lock_.lock();
  closed_ = true;
  lock_.unlock();
  while (fire_next(Instant::max())) {
  }
}

bool TimerQueue::add(Timer& timer, Instant deadline) {
  std::unique_lock lock(lock_);
  if (closed_) return false;
  timer.creation_order_ = created_++;
  heap_.push_back({deadline, &timer});
  settle(heap_.size() - 1, heap_.back());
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
  return left.timer->creation_order_ < right.timer->creation_order_;
}

void TimerQueue::erase(std::size_t position) noexcept {
  heap_[position].timer->position_ = Timer::not_queued;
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
    heap_[position].timer->position_ = position;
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
  entry.timer->position_ = position;
  earliest_.store(heap_.front().deadline, std::memory_order_relaxed);
}

}  // namespace galpi
