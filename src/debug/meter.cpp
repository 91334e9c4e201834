#include "meter.hpp"

#include <algorithm>
#include <cstddef>

#include <galpi/support/lifetime.hpp>

namespace galpi::detail {
namespace {

constexpr std::size_t most_waits_timed_each = 4096;

}  // namespace

bool Meter::begin_wait(const Coroutine& coroutine, Instant since, bool each, bool is_drawn) {
  const std::lock_guard lock(mutex_);
  early_turns_.erase(&coroutine);
  const bool is_exact = each && waits_.size() < most_waits_timed_each;
  if (!is_exact && !is_drawn) return false;
  waits_.insert_or_assign(&coroutine, Wait{since, is_exact ? 1 : sampling});
  return true;
}

void Meter::end_wait(const Coroutine& coroutine) noexcept {
  const Instant now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  const auto found = waits_.find(&coroutine);
  if (found == waits_.end()) return;
  const Wait wait = found->second;
  waits_.erase(found);
  for (std::size_t index = 0; index < LagHistogram::bounds.size(); ++index) {
    if (now - wait.since <= LagHistogram::bounds[index]) past_lags_.within[index] += wait.weight;
  }
  past_lags_.count += wait.weight;
  past_lags_.total += std::chrono::duration<double>(now - wait.since) * wait.weight;
}

void Meter::list_early_turns(CoroutineSet& all) {
  const std::lock_guard lock(mutex_);
  all.insert(early_turns_.begin(), early_turns_.end());
}

void Meter::note_census(Headcount found, Instant began, bool is_first) {
  const std::lock_guard lock(mutex_);
  const Instant now = std::chrono::steady_clock::now();
  if (is_first) {
    early_turns_ = std::move(found.running);
  } else {
    std::erase_if(early_turns_, [&](const auto* each) { return !found.running.contains(each); });
    early_busy_ += (now - counted_at_) * static_cast<std::int64_t>(early_turns_.size());
  }
  counted_at_ = now;
  coroutines_ = found.coroutines;
  queued_ = found.queued;
  // Another copy of galpi may have given such a coroutine its turn.
  if (queued_ == 0)
    std::erase_if(waits_, [&](const auto& each) { return each.second.since < began; });
}

DispatcherMetrics Meter::report(const TurnTotals& totals) {
  const std::lock_guard lock(mutex_);
  const Instant now = std::chrono::steady_clock::now();
  if (queued_ == 0 || totals.turns > reported_.turns) unserved_since_ = Instant::max();
  if (queued_ != 0) unserved_since_ = std::min(unserved_since_, now);
  // Only a census shows that the queue is still there.
  Instant oldest = unserved_since_ < counted_at_ ? now - (counted_at_ - unserved_since_) : now;
  for (const auto& [coroutine, wait] : waits_) oldest = std::min(oldest, wait.since);
  reported_.busy = std::max(reported_.busy, totals.busy + early_busy_);
  reported_.turns = std::max(reported_.turns, totals.turns);
  return {name_, coroutines_, queued_, now - oldest, reported_.busy, reported_.turns, past_lags_};
}

void Meter::after_fork() noexcept {
  if (mutex_.try_lock()) {
    early_turns_.clear();
    mutex_.unlock();
  } else {
    start_afresh(mutex_, waits_, early_turns_);
  }
}

}  // namespace galpi::detail
