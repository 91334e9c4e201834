#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include <galpi/core/executor.hpp>

namespace galpi::detail {

/// One worker's share of a pool's work. The worker's lock guards it; the counts may be read
/// without.
///
/// New coroutines run newest first, which walks a tree of them depth first and keeps it small.
/// Thieves take the oldest, which tend to be the largest. Woken ones run in order, except that the
/// one woken last goes first, while what woke it is still in the cache. Both preferences are
/// bounded, so nothing starves.
class WorkQueue {
 public:
  /// If there is no room, the older half of the new coroutines go to `overflow`.
  void push_started(Runnable& runnable, RunQueue& overflow) noexcept {
    if (started_count() == started_.size()) [[unlikely]] {
      steal_started(overflow);
    }
    const std::uint32_t end = load(started_end_);
    started_[end % started_.size()] = &runnable;
    store(started_end_, end + 1);
  }

  void push_woken(Runnable& runnable) noexcept {
    if (Runnable* displaced = std::exchange(just_woken_, &runnable)) woken_.push(*displaced);
    store(woken_added_, load(woken_added_) + 1);
  }

  void push_behind(Runnable& runnable) noexcept {
    woken_.push(runnable);
    store(woken_added_, load(woken_added_) + 1);
  }

  /// Null if there is none, or if it has jumped the queue too often in a row.
  [[nodiscard]] Runnable* pop_just_woken() noexcept {
    if (!just_woken_) return nullptr;
    if (++streak_ % longest_streak == 0) {
      woken_.push(*std::exchange(just_woken_, nullptr));
      return nullptr;
    }
    store(woken_taken_, load(woken_taken_) + 1);
    return std::exchange(just_woken_, nullptr);
  }

  [[nodiscard]] Runnable* pop_woken() noexcept {
    Runnable* const runnable = woken_.pop();
    if (runnable) store(woken_taken_, load(woken_taken_) + 1);
    return runnable;
  }

  [[nodiscard]] Runnable* pop_started() noexcept {
    if (started_count() == 0) return nullptr;
    if (++started_pops_ % oldest_period == 0) return pop_oldest_started();
    const std::uint32_t end = load(started_end_) - 1;
    store(started_end_, end);
    return started_[end % started_.size()];
  }

  /// Each takes half, rounded up.
  void steal_started(RunQueue& loot) noexcept {
    for (std::uint32_t count = (started_count() + 1) / 2; count > 0; --count) {
      loot.push(*pop_oldest_started());
    }
  }
  void steal_woken(RunQueue& loot) noexcept {
    if (just_woken_) woken_.push(*std::exchange(just_woken_, nullptr));
    for (std::size_t count = std::min<std::size_t>((woken_.size() + 1) / 2, most_stolen); count > 0;
         --count) {
      loot.push(*pop_woken());
    }
  }

  [[nodiscard]] std::uint32_t started_count() const noexcept {
    return load(started_end_) - load(started_begin_);
  }
  [[nodiscard]] std::uint32_t woken_count() const noexcept {
    return load(woken_added_) - load(woken_taken_);
  }

  /// How many woken coroutines have ever been added; it wraps round.
  [[nodiscard]] std::uint32_t woken_added() const noexcept { return load(woken_added_); }

  /// Whether fewer have been taken than had been added when woken_added() gave `earlier`.
  [[nodiscard]] bool has_woken_waiting_since(std::uint32_t earlier) const noexcept {
    return static_cast<std::int32_t>(earlier - load(woken_taken_)) > 0;
  }

 private:
  using Count = std::atomic<std::uint32_t>;

  static constexpr std::uint32_t longest_streak = 16;
  static constexpr std::uint32_t oldest_period = 1024;
  static constexpr std::size_t most_stolen = 128;

  static std::uint32_t load(const Count& count) noexcept {
    return count.load(std::memory_order_relaxed);
  }
  static void store(Count& count, std::uint32_t value) noexcept {
    count.store(value, std::memory_order_relaxed);
  }

  Runnable* pop_oldest_started() noexcept {
    const std::uint32_t begin = load(started_begin_);
    store(started_begin_, begin + 1);
    return started_[begin % started_.size()];
  }

  Runnable* just_woken_ = nullptr;
  RunQueue woken_;
  Count woken_added_{0};
  Count woken_taken_{0};
  Count started_begin_{0};
  Count started_end_{0};
  std::uint32_t streak_ = 0;
  std::uint32_t started_pops_ = 0;
  std::array<Runnable*, 256> started_{};
};

}  // namespace galpi::detail
