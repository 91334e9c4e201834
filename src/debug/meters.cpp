// Reading the precise clock costs more than a short turn does. So a thread times everything only
// while it has little to time. When it has much, it times a random sample of the waits, and its
// turns by the coarse clock: most then count as nothing and a few as a whole tick, which adds up to
// the same.

#include "meters.hpp"

#include <algorithm>
#include <exception>
#include <new>
#include <utility>
#include <vector>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/coroutine.hpp>
#include <galpi/core/detail/observer.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/support/lifetime.hpp>

#include "core/immediate.hpp"
#include "core/process_state.hpp"
#include "core/runtime_link.hpp"
#include "observer.hpp"
#include "platform/coarse_clock.hpp"
#include "platform/threads.hpp"

namespace galpi::detail {
namespace {

/// How often something happens on one thread, in periods of about a tick of the coarse clock.
class Pace {
 public:
  void count(Instant coarse_time) noexcept {
    if (const auto passed = coarse_time - period_began_; passed >= shortest_period) {
      was_hectic_ = passed < events_ * hectic_interval;
      period_began_ = coarse_time;
      events_ = 0;
    }
    ++events_;
  }

  [[nodiscard]] std::int64_t events_in_period() const noexcept { return events_; }
  /// Of the period before this one.
  [[nodiscard]] bool was_hectic() const noexcept { return was_hectic_; }

 private:
  static constexpr std::chrono::microseconds shortest_period{900};
  static constexpr std::chrono::microseconds hectic_interval{4};

  Instant period_began_;
  std::int64_t events_ = 0;
  bool was_hectic_ = false;
};

struct MeteredThread {
  // A fixed stride would keep hitting the same coroutine of a cycle.
  [[nodiscard]] bool draw() noexcept {
    random = random * 1664525U + 1013904223U;
    return random < UINT32_MAX / Meter::sampling;
  }

  Pace dispatches;
  Pace turns;
  std::uint32_t random = 0;
  MeteredTurn* innermost = nullptr;
};

constexpr std::int64_t waits_timed_each_per_period = 128;
constexpr std::size_t largest_hasty_census = 20'000;  // About a millisecond's work.

constinit thread_local MeteredThread metered_thread;

std::chrono::nanoseconds overdue_by(const TimerQueue& timers) noexcept {
  const Instant deadline = timers.peek_deadline();
  const Instant now = timers.now();
  return deadline < now && !timers.is_virtual() ? now - deadline : std::chrono::nanoseconds();
}

bool caller_holds_up_others() {
  const Coroutine* const caller = Activation::running_here();
  if (!has_threads || !caller) return false;
  return !caller->executor().allows_blocking() && !caller->executor().timers().is_virtual();
}

}  // namespace

const Executor& metered_as(Executor& executor) noexcept {
  const Executor& base = ImmediateExecutor::base_of(executor);
  return base.owner() ? *base.owner() : base;
}

constinit std::atomic<Meters*> Meters::made{nullptr};

Meters& Meters::get() {
  if (Meters* const meters = existing()) return *meters;
  const auto fresh = std::make_shared<Meters>();
  ThreadHost::current().adopt(fresh);
  Meters* first = nullptr;
  if (!made.compare_exchange_strong(first, fresh.get())) return *first;
  set_observer(Observer::metrics, true);
  return *fresh;
}

Meters::Meters()
    : UpkeepThread("galpi metrics", std::chrono::seconds(1)),
      first_key_(process_state().next_serial++ * capacity) {
  for (const char* name : {"(other)", "cpu", "io", "unconfined"}) {
    static_cast<void>(index_of_name(name));
  }
}

Meters::~Meters() {
  Meters* self = this;
  if (made.compare_exchange_strong(self, nullptr)) set_observer(Observer::metrics, false);
}

// The turns that were under way were mostly on other stacks.
bool Meters::forget_threads() noexcept {
  ++forks_;
  metered_thread.innermost = nullptr;
  start_afresh(adding_mutex_);
  for (Shard& shard : shards_) start_afresh(shard.lock, shard.under_way);
  for (std::size_t index = 0; index < size_; ++index) meters_[index]->after_fork();
  is_stepping_ = false;
  return UpkeepThread::forget_threads();
}

std::size_t Meters::index_of(Executor& executor) noexcept {
  const std::uint64_t index = executor.meter_key_.load(std::memory_order_acquire) - first_key_;
  return index < capacity ? static_cast<std::size_t>(index) : look_up(executor);
}

GALPI_NOINLINE std::size_t Meters::look_up(Executor& executor) noexcept try {
  const std::size_t index = index_of_name(metered_as(executor).metrics_name());
  executor.meter_key_.store(first_key_ + index, std::memory_order_release);
  return index;
} catch (const std::exception&) {
  return others;  // The next turn tries again.
}

std::size_t Meters::index_of_name(std::string name) {
  const std::lock_guard lock(adding_mutex_);
  const std::size_t size = size_;
  for (std::size_t index = 0; index < size; ++index) {
    if (meters_[index]->name() == name) return index;
  }
  if (size == capacity) return others;
  meters_[size] = std::make_unique<Meter>(std::move(name));
  size_ = size + 1;
  return size;
}

void Meters::note_dispatch(Coroutine& coroutine) noexcept {
  MeteredThread& thread = metered_thread;
  thread.dispatches.count(coarse_now());
  const bool each = thread.dispatches.events_in_period() <= waits_timed_each_per_period;
  const bool is_drawn = thread.draw();
  if (each || is_drawn) time_wait(coroutine, each, is_drawn);
  timer_lateness = {};  // The coroutine may run inside the timer, and wake others.
}

GALPI_NOINLINE void Meters::time_wait(Coroutine& coroutine, bool each, bool is_drawn) noexcept try {
  if (coroutine.copy_of_galpi() != this_copy()) return;  // This copy would not see its turn.
  Meter& meter = *meters_[index_of(coroutine.executor())];
  const Instant since = std::chrono::steady_clock::now() - timer_lateness;
  if (meter.begin_wait(coroutine, since, each, is_drawn)) coroutine.mark_wait_timed();
} catch (const std::bad_alloc&) {
  // It goes untimed.
}

RuntimeMetrics Meters::read() {
  // Old counts will do only if they are large too, so that they are at least of the right order.
  const bool is_hasty = census_size_ > largest_hasty_census && caller_holds_up_others();
  const auto overdue = count_coroutines(is_hasty ? largest_hasty_census : SIZE_MAX);
  const std::vector<TurnTotals> totals = add_up_turns();
  RuntimeMetrics metrics;
  for (std::size_t index = 0; index < size_; ++index) {
    DispatcherMetrics entry = meters_[index]->report(totals[index]);
    entry.lag = std::max(entry.lag, overdue[index]);
    if (index == others && entry.turns == 0 && size_ < capacity) continue;
    metrics.dispatchers.push_back(std::move(entry));
  }
  std::ranges::sort(metrics.dispatchers, {}, &DispatcherMetrics::name);
  return metrics;
}

bool Meters::step() noexcept {
  is_stepping_ = true;
  call_and_report([this] { count_coroutines(SIZE_MAX); });
  is_stepping_ = false;
  return false;
}

std::vector<std::chrono::nanoseconds> Meters::count_coroutines(std::size_t limit) {
  const bool is_first = !has_counted_.exchange(true);
  CoroutineSet early;
  for (std::size_t index = 0; index < size_; ++index) meters_[index]->list_early_turns(early);
  const Instant began = std::chrono::steady_clock::now();
  Census census = take_census(is_first ? nullptr : &early, limit);

  std::vector<Headcount> sums(capacity);
  std::vector<std::chrono::nanoseconds> overdue(capacity);
  for (auto& [key, found] : census.by_executor) {
    if (!found.dispatcher) continue;
    Executor& executor = found.dispatcher->executor();
    const std::size_t index = index_of(executor);
    sums[index].coroutines += found.coroutines;
    sums[index].queued += found.queued;
    sums[index].running.merge(found.running);
    // A loop that is stuck fires no timers, and so does not even queue their coroutines.
    overdue[index] = std::max(overdue[index], overdue_by(executor.timers()));
  }
  if (census.size > limit) {
    request();
    return overdue;
  }
  census_size_ = census.size;
  for (std::size_t index = 0; index < size_; ++index) {
    meters_[index]->note_census(std::move(sums[index]), began, is_first);
  }
  return overdue;
}

std::vector<TurnTotals> Meters::add_up_turns() {
  std::vector<TurnTotals> sums(capacity);
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.lock);
    for (std::size_t index = 0; index < capacity; ++index) {
      sums[index].busy += shard.totals[index].busy;
      sums[index].turns += shard.totals[index].turns;
    }
    const IntrusiveList<MeteredTurn>& turns = shard.under_way;
    for (const MeteredTurn* turn = turns.front(); turn; turn = turns.after(*turn)) {
      sums[turn->index_].busy += turn->now() - turn->since_;
    }
  }
  return sums;
}

MeteredTurn::MeteredTurn(Meters& meters, Coroutine& coroutine) noexcept
    : meters_(meters),
      shard_(meters.shards_[this_thread_number() % meters.shards_.size()]),
      outer_(std::exchange(metered_thread.innermost, this)),
      index_(meters.index_of(coroutine.executor())),
      forks_before_(meters.forks_) {
  if (coroutine.take_wait_timed()) meters.meters_[index_]->end_wait(coroutine);
  const Instant coarse_time = coarse_now();
  metered_thread.turns.count(coarse_time);
  is_coarse_ = metered_thread.turns.was_hectic();
  const Instant time = is_coarse_ ? coarse_time : now();
  const std::lock_guard lock(shard_.lock);
  if (outer_) outer_->pause(outer_->is_coarse_ == is_coarse_ ? time : outer_->now());
  ++shard_.totals[index_].turns;
  go_on(time);
}

MeteredTurn::~MeteredTurn() {
  if (forks_before_ != meters_.forks_) return;
  metered_thread.innermost = outer_;
  const Instant time = now();
  const std::lock_guard lock(shard_.lock);
  pause(time);
  if (outer_) outer_->go_on(outer_->is_coarse_ == is_coarse_ ? time : outer_->now());
}

Instant MeteredTurn::now() const noexcept {
  return is_coarse_ ? coarse_now() : std::chrono::steady_clock::now();
}

void MeteredTurn::pause(Instant time) noexcept {
  shard_.totals[index_].busy += time - since_;
  shard_.under_way.remove(*this);
}

void MeteredTurn::go_on(Instant time) noexcept {
  since_ = time;
  shard_.under_way.push_back(*this);
}

}  // namespace galpi::detail
