// How a pool's threads start and end.

#include <algorithm>
#include <exception>
#include <iterator>
#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/job/executor_closing.hpp>
#include <galpi/support/lifetime.hpp>

#include "stealing_pool.hpp"

namespace galpi::detail {

StealingPool::StealingPool(std::size_t threads, std::string name, ThreadKind kind)
    : name_(std::move(name)), kind_(kind), timers_(kind, TimerThread::Clients::pool) {
  resize(threads);
}

StealingPool::~StealingPool() { const std::lock_guard wait_for_dispatchers(mutex_); }

void StealingPool::resize(std::size_t threads) {
  const std::lock_guard lock(mutex_);
  if (threads == workers_.size()) return;
  std::vector<std::unique_ptr<Worker>> workers;
  workers.reserve(threads);
  while (workers.size() < threads) {
    workers.push_back(std::make_unique<Worker>(*this, workers.size(), threads));
  }
  if (next_to_pin_ != 0) {
    replaced_workers_.reserve(replaced_workers_.size() + workers_.size());
    std::ranges::move(workers_, std::back_inserter(replaced_workers_));
    next_to_pin_ = 0;
  }
  workers_ = std::move(workers);
  has_promised_one_thread_.store(false);
}

void StealingPool::start() {
  if (has_all_threads_.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(mutex_);
  if (!workers_may_exit_) start_workers();
}

void StealingPool::start_workers() {
  for (const auto& worker : workers_) {
    if (worker->thread_.joinable()) continue;
    worker->thread_ = ThreadHost::current().start_thread(
        kind_, name_ + ' ' + std::to_string(worker->index_), [&self = *worker] { self.main(); });
    worker->has_exited_ = false;
    ++live_workers_;
  }
  has_all_threads_.store(true, std::memory_order_relaxed);
}

bool StealingPool::restart(std::unique_lock<std::mutex>& lock) noexcept {
  if (closing_.load()) {
    lock.unlock();
    return false;
  }
  try {
    // Otherwise join_threads() is under way, and will see to what is queued.
    if (!workers_may_exit_) start_workers();
  } catch (const std::exception&) {
    if (live_workers_ > 0) return true;
    lock.unlock();
    report_unhandled_error({std::current_exception(), {}, {}});
    return false;
  }
  return true;
}

void StealingPool::join_workers() noexcept {
  {
    const std::lock_guard lock(mutex_);
    workers_may_exit_ = true;
    has_all_threads_.store(false, std::memory_order_relaxed);
    while (Worker* sleeper = sleepers_.front()) wake(*sleeper);
  }
  for (const auto& worker : workers_) {
    if (worker->thread_.joinable()) worker->thread_.join();
  }
}

bool StealingPool::join_threads() noexcept {
  const bool had_timers = timers_.join_threads();
  std::unique_lock one_joiner(close_mutex_);
  std::unique_lock lock(mutex_);
  // A closing pool joins its threads by itself.
  if (live_workers_ == 0 || closing_.load()) return had_timers;
  lock.unlock();
  join_workers();

  lock.lock();
  workers_may_exit_ = false;
  if (!has_waiting_work()) return true;
  try {
    start_workers();
  } catch (const std::exception&) {
    // What came meanwhile waits for the next piece of work, which tries again.
  }
  return true;
}

bool StealingPool::has_queued_work() noexcept {
  if (timers_.has_queued_work()) return true;
  const std::lock_guard lock(mutex_);
  return has_waiting_work() || spares_ != 0;
}

bool StealingPool::has_waiting_work() const noexcept {
  const auto has_pinned = [](const auto& worker) { return worker->has_pinned_.load(); };
  return !shared_.empty() || std::ranges::any_of(workers_, has_pinned);
}

bool StealingPool::forget_threads() noexcept {
  bool was_idle = timers_.forget_threads() && shared_.empty() && spares_ == 0;
  for (const auto& worker : workers_) was_idle = worker->forget_thread() && was_idle;
  start_afresh(close_mutex_, mutex_, may_be_idle_, sleepers_, watcher_, workers_may_exit_);
  start_afresh(searching_, sleeping_, unreplaced_, is_watched_, has_all_threads_);
  start_afresh(live_workers_, blocked_, spares_);
  return was_idle;
}

void StealingPool::close() {
  const PoolThread* const caller = PoolThread::current();
  if ((caller && &caller->pool() == this) || timers_.has_calling_thread()) {
    throw Misuse("the pool \"" + name_ +
                 "\" cannot be closed from one of its own threads, which it has to join. Let its "
                 "owner live outside it");
  }
  ExecutorClosing closing;
  closing.run_queued(timers());
  closing_.store(true);
  // Workers stay until the timers are gone, so that their coroutines unwind on the pool.
  timers_.close_and_join();
  do {
    wait_until_idle();
  } while (ThreadHost::current().return_paused(timers_));
  cleanups_.add_begun(timers());
  while (cleanups_.join_blocking()) wait_until_idle();
  const std::lock_guard one_joiner(close_mutex_);
  join_workers();
  wait_until_idle();
}

void StealingPool::wait_until_idle() noexcept {
  std::unique_lock lock(mutex_);
  may_be_idle_.wait(lock, [this] { return sleeping_.load() == live_workers_ && spares_ == 0; });
}

}  // namespace galpi::detail
