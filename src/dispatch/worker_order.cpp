// Which coroutine a busy worker runs next, so that none waits for long.

#include <algorithm>

#include "stealing_pool.hpp"

namespace galpi::detail {
namespace {

// Work from outside is often a request. It gets enough follow-ups to see a few children through.
constexpr unsigned most_follow_ups = 15;
constexpr unsigned most_follow_ups_of_shared = 63;

// New coroutines that yield join the woken ones. If they could get ahead of that queue without end,
// a tree of them would be walked breadth first.
constexpr std::uint32_t most_woken_passed_over = 32;

// As a multiple of time_slice. A worker that stays in one for longer is stuck.
constexpr std::int32_t longest_slice = 20;
constexpr auto stuck_after = longest_slice * time_slice;

}  // namespace

inline Runnable* Worker::pop_follow_up() noexcept {
  if (follow_ups_left_ == 0) {
    queue_.demote_just_woken();
    return nullptr;
  }
  --follow_ups_left_;
  if (Runnable* runnable = queue_.pop_just_woken()) return runnable;
  return shares_.chosen() == Source::shared ? queue_.started().pop_related() : nullptr;
}

inline void Worker::begin_visit(unsigned follow_ups) noexcept {
  follow_ups_left_ = follow_ups;
  visit_length_ = {};
}

inline Source Worker::choose_source(TimeShares::Set ready) noexcept {
  const bool has_many_woken = queue_.woken_count() > most_woken_passed_over;
  const bool must_keep_up = has_many_woken && shares_.chosen() == Source::started;
  const Source source = shares_.choose(ready, TimeShares::only(Source::woken, must_keep_up));
  begin_visit(source == Source::shared ? most_follow_ups_of_shared : most_follow_ups);
  queue_.started().leave_family();
  return source;
}

inline Runnable* Worker::pop_own(Source source) noexcept {
  if (source == Source::started) return queue_.started().pop();
  if (source == Source::woken) return queue_.pop_woken();
  has_pinned_.store(pinned_.size() > 1, std::memory_order_relaxed);
  return pinned_.pop();
}

GALPI_ALWAYS_INLINE inline Runnable* Worker::pop() noexcept {
  lock_.lock();
  Runnable* runnable = pop_follow_up();
  if (!runnable) {
    // In a tree of jobs, there is seldom a choice to make.
    const bool has_other =
        queue_.woken_count() != 0 || !pinned_.empty() || pool_.has_shared() || is_neighbour_stuck_;
    if (has_other || queue_.started_count() == 0 || !shares_.may_repeat(Source::started)) {
      return pop_any();
    }
    begin_visit(most_follow_ups);
    runnable = queue_.started().pop();
  } else if (pool_.has_shared()) [[unlikely]] {
    clock_.hurry();  // A request waits for the follow-ups, and only the clock cuts those short.
  }
  lock_.unlock();
  return runnable;
}

Runnable* Worker::pop_while_idle() noexcept {
  lock_.lock();
  queue_.demote_just_woken();
  return pop_any();
}

void Worker::run_while_busy(Runnable& first) noexcept {
  clock_.reset();
  last_seen_.store(slice_began_ = clock_.now(), std::memory_order_relaxed);
  for (Runnable* runnable = &first; runnable; runnable = pop()) {
    pool_.run(*runnable);
    if (clock_.tick()) account_for_time();
  }
}

// It releases lock_.
GALPI_NOINLINE Runnable* Worker::pop_any() noexcept {
  std::unique_lock lock(lock_, std::adopt_lock);
  for (TimeShares::Set tried = 0;; lock.lock()) {
    const TimeShares::Set ready = TimeShares::only(Source::woken, queue_.woken_count() != 0) |
                                  TimeShares::only(Source::started, queue_.started_count() != 0) |
                                  TimeShares::only(Source::pinned, !pinned_.empty()) |
                                  TimeShares::only(Source::shared, pool_.has_shared()) |
                                  TimeShares::only(Source::neighbour, is_neighbour_stuck_);
    if ((ready & ~tried) == 0) return nullptr;
    const Source source = choose_source(ready & ~tried);
    if (source < Source::shared) [[likely]] {
      return pop_own(source);
    }
    lock.unlock();
    if (Runnable* runnable = source == Source::shared ? pop_shared() : pop_neighbour()) {
      return runnable;
    }
    tried |= TimeShares::only(source);
  }
}

// A batch saves trips to the pool's mutex, but only an idle worker may hoard one.
GALPI_NOINLINE Runnable* Worker::pop_shared() noexcept {
  RunQueue batch;
  pool_.take_shared(batch, queue_.started_count() == 0 && queue_.woken_count() == 0);
  return keep(batch, DispatchReason::yielded);
}

// One at a time, so that none goes to the back of another queue. A new coroutine may be the root of
// a tree, and so open a family. The more there are, the longer the neighbour must have been stuck,
// or each loss of its core would add some.
GALPI_NOINLINE Runnable* Worker::pop_neighbour() noexcept {
  Worker& neighbour = *pool_.workers_[neighbour_];
  lock_.lock();
  const std::uint32_t families = queue_.started().family_count();
  lock_.unlock();
  const bool takes_started = slices_since_taking_started_ > families &&
                             neighbour.is_stuck_at(clock_.now() - families * stuck_after);
  RunQueue loot;
  if (neighbour.is_stuck_at(clock_.now())) {
    const std::lock_guard lock(neighbour.lock_);
    if (takes_started) neighbour.queue_.steal_started(loot, 1);
    if (loot.empty()) {
      neighbour.queue_.steal_woken(loot, 1);
    } else {
      slices_since_taking_started_ = 0;
    }
  }
  is_neighbour_stuck_ = !loot.empty();
  return loot.pop();
}

bool Worker::is_stuck_at(Instant time) const noexcept {
  return time - last_seen_.load(std::memory_order_relaxed) >= stuck_after &&
         (queue_.woken_count() != 0 || queue_.started_count() != 0);
}

GALPI_NOINLINE void Worker::account_for_time() noexcept {
  const std::chrono::nanoseconds passed = clock_.read();
  // Short turns from outside are mostly timers and replies, for which each delay counts.
  const bool is_favoured = shares_.chosen() == Source::shared && passed < time_slice / 2;
  shares_.charge(is_favoured ? passed / 4 : passed);
  // A request's own turn may be long just because it has woken a thread, and lost its core to that.
  const bool is_first_of_shared = follow_ups_left_ == most_follow_ups_of_shared;
  if (!is_first_of_shared) visit_length_ += passed;
  if (visit_length_ >= time_slice) follow_ups_left_ = 0;
  if (clock_.now() - slice_began_ >= time_slice) end_slice();
  if (pool_.timers_.peek_deadline() <= clock_.now()) fire_timers();
}

void Worker::end_slice() noexcept {
  const auto length =
      std::min<std::int64_t>((clock_.now() - slice_began_) / time_slice, longest_slice);
  last_seen_.store(slice_began_ = clock_.now(), std::memory_order_relaxed);
  lock_.lock();
  queue_.started().end_slice(static_cast<std::int32_t>(length));
  lock_.unlock();
  ++slices_since_taking_started_;
  const auto& workers = pool_.workers_;
  if (workers.size() == 1) return;
  // It moves on even from one that is stuck, since there may be several.
  neighbour_ = (neighbour_ + 1) % workers.size();
  if (neighbour_ == index_) neighbour_ = (neighbour_ + 1) % workers.size();
  is_neighbour_stuck_ = workers[neighbour_]->is_stuck_at(clock_.now());
}

}  // namespace galpi::detail
