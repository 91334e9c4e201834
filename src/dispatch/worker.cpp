// What one thread of a work-stealing pool does.

#include <galpi/support/lifetime.hpp>

#include "stealing_pool.hpp"

namespace galpi::detail {
namespace {

using namespace std::chrono_literals;

// A round is about what moving a coroutine to another core costs, and a search about what waking a
// thread does, several times over.
constexpr auto search_round = 5us;
constexpr unsigned rounds_per_search = 8;
constexpr unsigned rounds_per_watch = 2;

// With this many woken coroutines queued, a second worker is worth waking.
constexpr std::uint32_t long_backlog = 8;

constinit thread_local Worker* this_worker = nullptr;  // Null while it is blocked or fires timers.
constinit thread_local const Worker* worker_of_thread = nullptr;

}  // namespace

class Worker::Thread final : public PoolThread {
 public:
  explicit Thread(Worker& worker) noexcept : PoolThread(worker.pool_), worker_(worker) {}

 private:
  bool hand_over(BlockingCause cause) noexcept override {
    if (!worker_.pool_.begin_blocking(cause)) return false;
    this_worker = nullptr;
    RunQueue work;
    worker_.take_all(work);
    worker_.pool_.share_all(work);
    return true;
  }

  void take_back() noexcept override {
    this_worker = &worker_;
    worker_.pool_.end_blocking();
  }

  Worker& worker_;
};

Worker::Worker(StealingPool& pool, std::size_t index, std::size_t pool_size)
    : pool_(pool), index_(index), woken_seen_(pool_size), neighbour_(index) {}

bool Worker::needs_calling_thread() const noexcept { return worker_of_thread == &successor(); }

Worker& Worker::successor() const noexcept {
  return *pool_.workers_[index_ % pool_.workers_.size()];
}

void Worker::drop_spent_work() noexcept { pool_.drop_spent_work(); }

// The other workers come to theirs by themselves.
void StealingPool::drop_spent_work() noexcept {
  RunQueue spent;
  RunQueue work;
  if (Worker* worker = this_worker; worker && &worker->pool_ == this) {
    worker->take_all(work);
    const std::lock_guard lock(worker->lock_);
    worker->pinned_.move_spent_to(spent);
    worker->has_pinned_.store(!worker->pinned_.empty(), std::memory_order_relaxed);
  }
  work.move_spent_to(spent);
  share_all(work);
  mutex_.lock();
  shared_.move_spent_to(spent);
  mutex_.unlock();
  spent.drop_all();
}

TimerQueue& Worker::timers() { return pool_.timers(); }

const Executor* Worker::owner() const noexcept { return &pool_; }

std::string Worker::name() const { return pool_.name() + " thread " + std::to_string(index_); }

GALPI_ALWAYS_INLINE inline void Worker::push(Runnable& runnable, DispatchReason reason) noexcept {
  lock_.lock();
  if (reason == DispatchReason::started) {
    queue_.push_started(runnable);
  } else if (reason == DispatchReason::yielded) {
    queue_.push_behind(runnable);
  } else {
    queue_.push_woken(runnable);
  }
  const bool wakes =
      pool_.wants_waking(reason == DispatchReason::started || queue_.woken_count() >= long_backlog);
  lock_.unlock();
  if (wakes) [[unlikely]] {
    pool_.wake_one();
  } else if (reason == DispatchReason::started && pool_.may_need_spare()) [[unlikely]] {
    pool_.offer_spare();
  }
}

void StealingPool::dispatch(Runnable& runnable, DispatchReason reason) noexcept {
  if (Worker* worker = this_worker; worker && &worker->pool_ == this) [[likely]] {
    return worker->push(runnable, reason);
  }
  share(runnable);
}

void Worker::dispatch(Runnable& runnable, DispatchReason /*reason*/) noexcept {
  if (this_worker != this) return pool_.pin(successor(), runnable);
  const std::lock_guard lock(lock_);
  pinned_.push(runnable);
  has_pinned_.store(true, std::memory_order_relaxed);
}

void Worker::take_all(RunQueue& into) noexcept {
  const std::lock_guard lock(lock_);
  while (queue_.woken_count() != 0) queue_.steal_woken(into);
  while (queue_.started_count() != 0) queue_.steal_started(into);
}

bool Worker::forget_thread() noexcept {
  start_afresh(lock_, wake_up_, thread_);
  forget_list();
  has_exited_ = true;
  this_worker = nullptr;
  return queue_.started_count() == 0 && queue_.woken_count() == 0 && pinned_.empty();
}

void Worker::main() noexcept {
  const Thread thread(*this);
  worker_of_thread = this_worker = this;
  for (Runnable* first = nullptr; (first = pop_while_idle()) || (first = find_work());) {
    run_while_busy(*first);
  }
  worker_of_thread = this_worker = nullptr;
}

// While the workers have all the cores, the timer thread may wait milliseconds for one, and then
// takes it from a worker.
void Worker::fire_timers() noexcept {
  const bool stays_busy = queue_.woken_count() != 0 || queue_.started_count() != 0;
  if (stays_busy) pool_.timers_.stand_by_until(clock_.now() + 3 * time_slice);
  this_worker = nullptr;  // What they wake is shared, as if the timer thread had fired them.
  pool_.timers_.fire_brief(clock_.now());
  this_worker = this;
}

// Null if the pool has closed and this worker is done.
Runnable* Worker::find_work() noexcept {
  const unsigned searchers = pool_.searching_.fetch_add(1) + 1;
  // More searchers than busy workers would only get in their way.
  const std::size_t awake = pool_.workers_.size() - pool_.sleeping_.load(std::memory_order_relaxed);
  unsigned rounds = searchers == 1 || std::size_t{2} * searchers <= awake ? rounds_per_search : 1;
  for (;;) {
    if (Runnable* runnable = search(rounds)) {
      pool_.stop_searching();
      return runnable;
    }
    lock_.lock();
    queue_.shrink();
    lock_.unlock();
    const StealingPool::Awakening awakening = pool_.sleep(*this);
    if (awakening == StealingPool::Awakening::exit) return nullptr;
    rounds = awakening == StealingPool::Awakening::called ? rounds_per_search : rounds_per_watch;
  }
}

Runnable* Worker::search(unsigned rounds) noexcept {
  const std::size_t size = pool_.workers_.size();
  const auto is_called = [this] {
    return pool_.has_shared() || has_pinned_.load(std::memory_order_relaxed);
  };
  for (unsigned round = 0; round < rounds; ++round) {
    const auto round_end = std::chrono::steady_clock::now() + search_round;
    do {
      if (Runnable* runnable = is_called() ? pop_while_idle() : nullptr) return runnable;
      relax_cpu();
    } while (round > 0 && std::chrono::steady_clock::now() < round_end);
    for (std::size_t step = 1; step < size; ++step) {
      Worker& victim = *pool_.workers_[(index_ + step) % size];
      if (Runnable* runnable = steal_from(victim, round > 0)) return runnable;
    }
  }
  return nullptr;
}

Runnable* Worker::steal_from(Worker& victim, bool may_take_woken) noexcept {
  const std::uint32_t seen = std::exchange(woken_seen_[victim.index_], victim.queue_.woken_added());
  const bool takes_started = victim.queue_.started_count() != 0;
  if (!takes_started && !(may_take_woken && victim.queue_.has_woken_waiting_since(seen))) {
    return nullptr;
  }
  RunQueue loot;
  victim.lock_.lock();
  if (takes_started) {
    victim.queue_.steal_started(loot);
  } else {
    victim.queue_.steal_woken(loot);
  }
  victim.lock_.unlock();
  return keep(loot, takes_started ? DispatchReason::started : DispatchReason::yielded);
}

// Returns the first of `loot`, and queues the rest here.
Runnable* Worker::keep(RunQueue& loot, DispatchReason as) noexcept {
  Runnable* const first = loot.pop();
  if (loot.empty()) return first;
  lock_.lock();
  while (Runnable* runnable = loot.pop()) {
    if (as == DispatchReason::started) {
      queue_.push_started(*runnable);
    } else {
      queue_.push_behind(*runnable);
    }
  }
  const bool wakes = pool_.wants_waking(true);
  lock_.unlock();
  if (wakes) pool_.wake_one();
  return first;
}

}  // namespace galpi::detail
