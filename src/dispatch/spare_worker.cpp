// How a pool goes on while some of its threads are blocked on jobs.

#include <memory>
#include <new>
#include <utility>

#include "elastic_pool.hpp"
#include "stealing_pool.hpp"

namespace galpi::detail {

class StealingPool::Spare final : public Runnable {
 public:
  explicit Spare(std::shared_ptr<StealingPool> pool) noexcept : pool_(std::move(pool)) {}

  // No thread could be started for it.
  void on_rejected() noexcept override { has_thread_ = false; }

  void run() noexcept override {
    const std::unique_ptr<Spare> self(this);
    const Thread thread(*pool_);
    while (Runnable* runnable = pool_->next_for_spare(has_thread_)) pool_->run(*runnable);
  }

 private:
  class Thread final : public PoolThread {
   public:
    explicit Thread(StealingPool& pool) noexcept : PoolThread(pool), owner_(pool) {}

   private:
    bool hand_over(BlockingCause cause) noexcept override { return owner_.begin_blocking(cause); }
    void take_back() noexcept override { owner_.end_blocking(); }

    StealingPool& owner_;
  };

  std::shared_ptr<StealingPool> pool_;
  bool has_thread_ = true;
};

// A pool of one thread is used for state without locks. A destructor is too easy to overlook for it
// to end that, and a fiber's thread-local state rules it out altogether.
bool StealingPool::begin_blocking(BlockingCause cause) noexcept {
  std::unique_lock lock(mutex_);
  const bool stays_alone =
      has_promised_one_thread_.load() ||
      (workers_.size() == 1 && cause == BlockingCause::destructor && blocked_ == 0);
  if (stays_alone || blocked_ == most_blocked_threads) return false;
  ++blocked_;
  ++unreplaced_;
  if (!shared_.empty()) add_spare(lock);
  return true;
}

void StealingPool::end_blocking() noexcept {
  const std::lock_guard lock(mutex_);
  --blocked_;
  --unreplaced_;
}

void StealingPool::share_all(RunQueue& work) noexcept {
  if (work.empty()) return;
  std::unique_lock lock(mutex_);
  shared_.take_all(work);
  has_shared_.store(true, std::memory_order_relaxed);
  if (wants_waking(true)) wake(*sleepers_.back());
  add_spare(lock);
}

void StealingPool::add_spare(std::unique_lock<std::mutex>& lock) noexcept try {
  if (!may_need_spare()) return;
  Executor& threads = ThreadHost::current().spare_threads();
  auto* const spare = new Spare(shared_from_this());
  ++spares_;
  --unreplaced_;
  lock.unlock();
  threads.dispatch(*spare, DispatchReason::started);
} catch (const std::bad_alloc&) {
  // The next piece of work tries again.
}

GALPI_NOINLINE void StealingPool::offer_spare() noexcept {
  std::unique_lock lock(mutex_);
  add_spare(lock);
}

Runnable* StealingPool::next_for_spare(bool may_take) noexcept {
  std::unique_lock lock(mutex_);
  if (may_take && spares_ <= blocked_) {
    for (std::size_t index = 0; shared_.empty() && index < workers_.size(); ++index) {
      const std::lock_guard queue_lock(workers_[index]->lock_);
      workers_[index]->queue_.steal_started(shared_);
    }
    if (Runnable* runnable = shared_.pop()) {
      has_shared_.store(!shared_.empty(), std::memory_order_relaxed);
      if (shared_.empty()) return runnable;
      if (wants_waking(true)) wake(*sleepers_.back());
      add_spare(lock);
      return runnable;
    }
  }
  --spares_;
  ++unreplaced_;
  may_be_idle_.notify_all();
  return nullptr;
}

}  // namespace galpi::detail
