// A pool has as many slots as its capacity. Whoever makes, checks, uses or retires a resource holds
// one, and makes a resource only if none is idle. So there are never more resources than slots.
//
// Strict order of arrival never recovers from a backlog: each waiter gets its slot when its time is
// nearly up, is cancelled, and so retires the resource, which keeps the backlog. So from the first
// such sign until the queue is empty, the newest waiter goes before those that are late.

#include <galpi/service/resource_pool.hpp>

#include <algorithm>
#include <mutex>
#include <string>

#include <galpi/channel/channel.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/current.hpp>
#include <galpi/job/owned_scope.hpp>
#include <galpi/time/timeout.hpp>

namespace galpi::detail {

class PoolCore {
 public:
  PoolCore(const PoolLimits& limits, PoolOwner::Make make, PoolOwner::Check check)
      : limits_(limits), make_(std::move(make)), check_(std::move(check)) {}

  static Task<PoolSlot> borrow(std::shared_ptr<PoolCore> pool);
  void put_back(std::unique_ptr<PoolEntry> entry, const std::optional<Dispatcher>& clock) noexcept;
  void free_slot(std::unique_lock<std::mutex> lock) noexcept;
  void free_slot() noexcept { free_slot(std::unique_lock(mutex_)); }
  void free_wasted_slot() noexcept;
  void close() noexcept;
  /// After close(), when nothing else uses the scope.
  void join_retirer() noexcept { retirer_scope_.reset(); }

  [[nodiscard]] PoolStatus status() noexcept {
    const std::lock_guard lock(mutex_);
    return status_;
  }

 private:
  class TakeSlot;

  [[nodiscard]] bool has_expiry() const noexcept {
    return !limits_.max_age.is_forever() || !limits_.max_idle.is_forever();
  }
  [[nodiscard]] static Instant now(const std::optional<Dispatcher>& clock) noexcept {
    return clock ? clock->executor().timers().now() : Instant();
  }

  /// Gives the lock, held.
  [[nodiscard]] std::unique_lock<std::mutex> lock_unless_closed();
  // These two need the lock.
  void note_waste() noexcept;
  [[nodiscard]] TakeSlot* next_waiter() noexcept;

  Task<> fill(PoolSlot& slot);
  [[nodiscard]] std::unique_ptr<PoolEntry> take_newest();
  [[nodiscard]] std::unique_ptr<PoolEntry> remove_idle(PoolEntry& entry) noexcept;

  void start_retirer(const Dispatcher& dispatcher);
  Task<> retire_as_they_expire(Dispatcher clock);
  [[nodiscard]] std::optional<Duration> retire_expired(const Dispatcher& clock);

  const PoolLimits limits_;
  const PoolOwner::Make make_;
  const PoolOwner::Check check_;

  std::mutex mutex_;
  bool is_closed_ = false;
  bool is_overloaded_ = false;
  PoolStatus status_;
  IntrusiveList<PoolEntry> idle_;  // Owned. The last to come back is last.
  IntrusiveList<TakeSlot> waiters_;

  Job retirer_;
  Instant retirer_wakes_at_ = Instant::max();
  const Channel<bool> retirer_alarm_ = Channel<bool>::conflated();
  std::optional<CoroutineScope> retirer_scope_;
};

class PoolCore::TakeSlot final : private Waiter, public ListLink<TakeSlot> {
 public:
  explicit TakeSlot(PoolCore& pool) noexcept : pool_(pool) {}

  bool suspend(Caller caller) {
    // It would only spoil a resource, by beginning a check that it cannot finish.
    if (caller.is_cancelled()) return caller.unwind();
    std::unique_lock lock(pool_.mutex_);
    // If the pool is closed, it finds that out when it tries to fill the slot.
    if (pool_.is_closed_ || pool_.status_.in_use < pool_.limits_.capacity) {
      ++pool_.status_.in_use;
      lock.unlock();
      return caller.carry_on(*this);
    }
    clock_ = &caller.executor().timers();
    if (const std::optional<Instant> deadline = deadline_of(caller)) {
      late_at_ = *deadline - Duration(*deadline - clock_->now()) / 2;
    }
    bind(caller);
    pool_.waiters_.push_back(*this);
    ++pool_.status_.waiting;
    return wait();
  }
  static void resume() noexcept {}

 private:
  friend PoolCore;

  [[nodiscard]] bool is_late() const noexcept { return clock_->now() > late_at_; }

  void leave_queue() noexcept {
    pool_.waiters_.remove(*this);
    --pool_.status_.waiting;
  }

  void on_cancel() noexcept override {
    pool_.mutex_.lock();
    pool_.note_waste();
    if (is_linked()) leave_queue();
    pool_.mutex_.unlock();
    commit(Resumption::cancelled);
  }

  void on_lost() noexcept override { pool_.free_wasted_slot(); }

  [[nodiscard]] std::string describe() const override {
    return "a resource from a pool of " + std::to_string(pool_.limits_.capacity);
  }

  PoolCore& pool_;
  const TimerQueue* clock_ = nullptr;
  Instant late_at_ = Instant::max();  // When half of its time will have gone.
};

void PoolCore::note_waste() noexcept {
  if (!waiters_.empty() && waiters_.front()->is_late()) is_overloaded_ = true;
}

PoolCore::TakeSlot* PoolCore::next_waiter() noexcept {
  if (waiters_.empty()) is_overloaded_ = false;
  const bool newest_first =
      is_overloaded_ && waiters_.front()->is_late() && !waiters_.back()->is_late();
  return newest_first ? waiters_.back() : waiters_.front();
}

void PoolCore::free_wasted_slot() noexcept {
  std::unique_lock lock(mutex_);
  note_waste();
  free_slot(std::move(lock));
}

std::unique_lock<std::mutex> PoolCore::lock_unless_closed() {
  std::unique_lock lock(mutex_);
  if (!is_closed_) return lock;
  lock.unlock();  // A cancellation may arrive in the next call, and run handlers.
  throw_abandoned("the ResourcePool has been closed");
}

Task<PoolSlot> PoolCore::borrow(std::shared_ptr<PoolCore> pool) {
  PoolSlot slot;
  if (pool->has_expiry()) {
    const Context context = co_await current_context();
    slot.clock_ = context.dispatcher().value_or(dispatchers::unconfined());
  }
  TakeSlot take_slot(*pool);
  co_await take_slot;
  slot.pool_ = pool;
  co_await pool->fill(slot);
  if (slot.clock_) pool->start_retirer(*slot.clock_);
  pool->lock_unless_closed().unlock();
  slot.entry_->watch.emplace();
  co_return slot;
}

Task<> PoolCore::fill(PoolSlot& slot) {
  std::exception_ptr check_error;
  for (slot.entry_ = take_newest(); slot.entry_; slot.entry_ = take_newest()) {
    if (now(slot.clock_) < slot.entry_->expires_at) {
      if (!check_) co_return;
      Result<bool> is_fit = co_await outcome_of(check_(*slot.entry_));
      if (is_fit.is_cancelled()) co_await unwind();
      if (is_fit.is_success() && is_fit.value()) co_return;
      if (is_fit.is_failure()) check_error = is_fit.error();
    }
    slot.entry_.reset();
    // A check may fail because it was cancelled, and then it would fail for all the others too.
    co_await ensure_active();
  }
  Result<std::unique_ptr<PoolEntry>> made = co_await outcome_of(make_());
  if (made.is_failure() && check_error) {
    const std::exception_ptr error = made.error();
    add_suppressed(error, check_error);
    std::rethrow_exception(error);
  }
  slot.entry_ = co_await unwrap(std::move(made));
  slot.entry_->too_old_at = limits_.max_age.after(now(slot.clock_));
}

// Taking the newest lets those that are not needed reach max_idle.
std::unique_ptr<PoolEntry> PoolCore::take_newest() {
  const std::unique_lock lock = lock_unless_closed();
  return idle_.empty() ? nullptr : remove_idle(*idle_.back());
}

std::unique_ptr<PoolEntry> PoolCore::remove_idle(PoolEntry& entry) noexcept {
  idle_.remove(entry);
  --status_.idle;
  return std::unique_ptr<PoolEntry>(&entry);
}

void PoolCore::put_back(std::unique_ptr<PoolEntry> entry,
                        const std::optional<Dispatcher>& clock) noexcept {
  const Instant time = now(clock);
  entry->expires_at = std::min(entry->too_old_at, limits_.max_idle.after(time));
  std::unique_lock lock(mutex_);
  if (is_closed_ || time >= entry->too_old_at) {
    lock.unlock();
    entry.reset();
    return free_slot();
  }
  idle_.push_back(*entry.release());
  ++status_.idle;
  free_slot(std::move(lock));
}

void PoolCore::free_slot(std::unique_lock<std::mutex> lock) noexcept {
  while (TakeSlot* const next = next_waiter()) {
    next->leave_queue();
    if (!next->claim()) continue;  // It is being cancelled.
    lock.unlock();
    return next->commit();
  }
  --status_.in_use;
  const bool has_news =
      idle_.empty() ? status_.in_use == 0 : idle_.back()->expires_at < retirer_wakes_at_;
  if (!retirer_ || !has_news) return;
  lock.unlock();
  call_and_report([this] { (void)retirer_alarm_.try_send(true); });
}

// Each waiter gets a slot beyond the capacity, and finds the pool closed when it tries to fill it.
void PoolCore::close() noexcept {
  IntrusiveList<PoolEntry> idle;
  IntrusiveList<TakeSlot> woken;
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  idle.swap(idle_);
  status_.idle = 0;
  while (TakeSlot* const next = waiters_.front()) {
    next->leave_queue();
    if (!next->claim()) continue;
    ++status_.in_use;
    woken.push_back(*next);
  }
  const Job retirer = std::exchange(retirer_, {});
  lock.unlock();
  retirer.cancel();
  while (const PoolEntry* const entry = idle.pop_front()) delete entry;
  while (TakeSlot* const next = woken.pop_front()) next->commit();
}

// A dispatcher that closes cancels the retirer, and the next borrower starts another.
void PoolCore::start_retirer(const Dispatcher& dispatcher) {
  std::unique_lock lock(mutex_);
  if (is_closed_ || (retirer_ && !retirer_.is_cancelled())) return;
  if (!retirer_scope_) retirer_scope_.emplace(supervising, dispatcher);
  const Context context = Context(dispatcher) + CoroutineName("a ResourcePool's expiry");
  const Job retirer =
      retirer_scope_->launch(context, CoroutineStart::lazy, retire_as_they_expire(dispatcher))
          .observer();
  retirer_ = retirer;
  lock.unlock();
  retirer.start();
}

Task<> PoolCore::retire_as_they_expire(Dispatcher clock) {
  while (const std::optional<Duration> pause = retire_expired(clock)) {
    (void)co_await with_timeout_or_null(*pause, retirer_alarm_.receive());
  }
}

// Gives the time until the next one expires, or nothing if the pool is empty.
std::optional<Duration> PoolCore::retire_expired(const Dispatcher& clock) {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (idle_.empty() && status_.in_use == 0) {
      retirer_ = {};
      return std::nullopt;
    }
    PoolEntry* soonest = idle_.front();
    for (PoolEntry* entry = soonest; entry; entry = idle_.after(*entry)) {
      if (entry->expires_at < soonest->expires_at) soonest = entry;
    }
    // Without a free slot, borrowers are on their way to those that are idle.
    if (!soonest || status_.in_use >= limits_.capacity) {
      retirer_wakes_at_ = Instant::max();
      return Duration::forever();
    }
    retirer_wakes_at_ = soonest->expires_at;
    const Instant time = clock.executor().timers().now();
    if (time < retirer_wakes_at_) return retirer_wakes_at_ - time;
    ++status_.in_use;
    std::unique_ptr<PoolEntry> expired = remove_idle(*soonest);
    lock.unlock();
    expired.reset();
    free_slot();
  }
}

PoolSlot& PoolSlot::operator=(PoolSlot&& other) noexcept {
  PoolSlot old(std::move(other));
  pool_.swap(old.pool_);
  entry_.swap(old.entry_);
  clock_.swap(old.clock_);
  return *this;
}

PoolEntry& PoolSlot::use() const {
  if (!entry_) throw Misuse("this Lease holds nothing: it was released, discarded or moved from");
  if (entry_->watch) entry_->watch->add_caller();
  return *entry_;
}

bool PoolSlot::was_interrupted() const noexcept {
  return entry_ && entry_->watch && entry_->watch->has_seen_any();
}

void PoolSlot::put_back() noexcept {
  if (entry_) std::exchange(pool_, nullptr)->put_back(std::move(entry_), clock_);
}

void PoolSlot::retire() noexcept {
  entry_.reset();
  if (pool_) std::exchange(pool_, nullptr)->free_wasted_slot();
}

PoolOwner::PoolOwner(const PoolLimits& limits, Make make, Check check) {
  if (static_cast<std::ptrdiff_t>(limits.capacity) <= 0) {
    throw Misuse("a ResourcePool needs a capacity of at least 1, as in {.capacity = 8}");
  }
  core_ = std::make_shared<PoolCore>(limits, std::move(make), std::move(check));
}

PoolOwner::~PoolOwner() {
  core_->close();
  core_->join_retirer();
}

Task<PoolSlot> PoolOwner::borrow() const { return PoolCore::borrow(core_); }
void PoolOwner::close() const noexcept { core_->close(); }
PoolStatus PoolOwner::status() const noexcept { return core_->status(); }

}  // namespace galpi::detail
