#include "limited.hpp"

#include <chrono>
#include <new>
#include <optional>
#include <utility>

#include <galpi/core/blocked_thread.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/pooled.hpp>
#include <galpi/core/timers.hpp>

#include "elastic_pool.hpp"
#include "turn_clock.hpp"

namespace galpi {
namespace detail {

class LimitedExecutor::ElasticThread final : public PoolThread {
 public:
  explicit ElasticThread(LimitedExecutor& owner) noexcept : PoolThread(owner), owner_(owner) {}

 private:
  bool hand_over(BlockingCause /*cause*/) noexcept override {
    std::unique_lock lock(owner_.mutex_);
    if (owner_.blocked_ == most_blocked_threads) return false;
    ++owner_.blocked_;
    owner_.add_runner(lock);
    return true;
  }

  void take_back() noexcept override {
    const std::lock_guard lock(owner_.mutex_);
    --owner_.blocked_;
  }

  LimitedExecutor& owner_;
};

/// One unit of parallelism. It lives while there is work for it.
class LimitedExecutor::Runner final : public Runnable, public Pooled {
 public:
  explicit Runner(LimitedExecutor& owner) noexcept : owner_(owner) {}

  void begin() noexcept {
    share_of_owner_ = owner_.shared_from_this();
    is_rejected_ = false;
  }

  /// How many of `executor`'s runners lie beneath the calling code.
  static std::size_t count_here(const LimitedExecutor& executor) noexcept {
    std::size_t count = 0;
    for (const Runner* runner = running; runner; runner = runner->outer_) {
      if (&runner->owner_ == &executor) ++count;
    }
    return count;
  }

  void on_rejected() noexcept override { is_rejected_ = true; }

  [[nodiscard]] bool is_spent() const noexcept override {
    const std::lock_guard lock(owner_.mutex_);
    return owner_.queue_.empty();
  }

  void drop_spent() noexcept override {
    const std::shared_ptr<LimitedExecutor> owner = std::move(share_of_owner_);
    std::unique_lock lock(owner->mutex_);
    --owner->runners_;
    owner->spare_.reset(this);
    owner->add_runner(lock);
  }

  void run() noexcept override {
    // Once it has retired, it may be gone or at work on another thread.
    std::shared_ptr<LimitedExecutor> share = std::move(share_of_owner_);
    const Runner* const outer = outer_ = std::exchange(running, this);
    const bool has_retired = take_turn();
    running = outer;
    if (has_retired) return;
    share_of_owner_ = std::move(share);
    const Dispatcher base = owner_.base_;
    base.executor().dispatch(*this, DispatchReason::yielded);
  }

 private:
  // A short turn lets the base's other work in.
  static constexpr int turn_length = 16;
  static constexpr std::chrono::milliseconds longest_turn{1};

  bool take_turn() noexcept {
    std::optional<ElasticThread> thread;
    if (owner_.is_elastic_) thread.emplace(owner_);
    // explore() can reorder only between turns.
    const int length = owner_.is_in_virtual_time_ ? 1 : turn_length;
    // The elastic pool has a thread for each runner, so there a long turn holds up nothing.
    const bool is_timed = !owner_.is_elastic_ && length > 1;
    if (is_timed) clock_.restart();
    const Instant end = clock_.now() + longest_turn;
    for (int taken = 0; taken < length; taken += is_rejected_ ? 0 : 1) {
      Runnable* const runnable = owner_.next_or_retire(*this);
      if (!runnable) return true;
      if (is_rejected_) runnable->on_rejected();
      runnable->run();
      if (!is_timed || is_rejected_ || !clock_.tick()) continue;
      clock_.read();
      if (clock_.now() >= end) break;
    }
    return false;
  }

  static inline constinit thread_local const Runner* running = nullptr;

  LimitedExecutor& owner_;
  std::shared_ptr<LimitedExecutor> share_of_owner_;
  const Runner* outer_ = nullptr;
  TurnClock clock_;
  bool is_rejected_ = false;
};

LimitedExecutor::LimitedExecutor(Dispatcher base, std::size_t limit, std::string name,
                                 bool is_elastic)
    : base_(std::move(base)),
      limit_(limit),
      name_(std::move(name)),
      is_elastic_(is_elastic),
      is_in_virtual_time_(timers().is_virtual()),
      spare_(std::make_unique<Runner>(*this)) {}

LimitedExecutor::~LimitedExecutor() { const std::lock_guard wait_for_dispatchers(mutex_); }

void LimitedExecutor::dispatch(Runnable& runnable, DispatchReason reason) noexcept {
  std::unique_lock lock(mutex_);
  queue_.push(runnable);
  add_runner(lock, reason == DispatchReason::started);
}

void LimitedExecutor::drop_spent_work() noexcept {
  RunQueue spent;
  mutex_.lock();
  queue_.move_spent_to(spent);
  mutex_.unlock();
  spent.drop_all();
  base_.executor().drop_spent_work();
}

void LimitedExecutor::set_limit(std::size_t limit) noexcept {
  const std::lock_guard lock(mutex_);
  limit_ = limit;
}

void LimitedExecutor::add_runner(std::unique_lock<std::mutex>& lock,
                                 bool is_for_new_work) noexcept {
  if (queue_.empty() || runners_ >= limit_ + blocked_) return;
  try {
    if (!spare_) spare_ = std::make_unique<Runner>(*this);
  } catch (const std::bad_alloc&) {
    return;  // With no spare, some runner is at work, and will come to this.
  }
  ++runners_;
  Runner* const runner = spare_.release();
  runner->begin();
  // As new work it could wait deep in a tree of jobs, and the whole view waits for its last runner.
  const bool is_new = is_for_new_work || runners_ < limit_ + blocked_;
  const Dispatcher base = base_;
  lock.unlock();
  base.executor().dispatch(*runner, is_new ? DispatchReason::started : DispatchReason::resumed);
}

Runnable* LimitedExecutor::next_or_retire(Runner& runner) noexcept {
  const std::lock_guard lock(mutex_);
  if (!queue_.empty() && runners_ <= limit_ + blocked_) return queue_.pop();
  --runners_;
  spare_.reset(&runner);
  return nullptr;
}

Executor* LimitedExecutor::single_thread() noexcept {
  Executor& base = base_.executor();
  return base.single_thread() == &base ? this : nullptr;
}

bool LimitedExecutor::needs_calling_thread() const noexcept {
  return Runner::count_here(*this) >= limit_ || base_.executor().needs_calling_thread();
}

}  // namespace detail

Dispatcher Dispatcher::limited_parallelism(std::size_t limit) const {
  return limited_parallelism(limit, {});
}

Dispatcher Dispatcher::limited_parallelism(std::size_t limit, std::string_view purpose) const {
  if (limit == 0) throw Misuse("limited_parallelism needs a limit of at least 1");
  if (executor().is_unconfined()) {
    throw Misuse("unconfined() has no threads to limit; use a view of cpu() or io()");
  }
  std::string full_name = name() + " limited to " + std::to_string(limit);
  if (!purpose.empty()) full_name.append(" for ").append(purpose);
  const Dispatcher* const elastic = executor().base_of_views();
  return make_dispatcher<detail::LimitedExecutor>(elastic ? *elastic : *this, limit,
                                                  std::move(full_name), false);
}

}  // namespace galpi
