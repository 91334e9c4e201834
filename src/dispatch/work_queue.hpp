#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <galpi/core/executor.hpp>

#include "started_queue.hpp"

namespace galpi::detail {

/// One worker's share of a pool's work. The worker's lock guards it; the counts may be read
/// without.
///
/// Woken coroutines run in order, except that the one woken last may go first, while what woke it
/// is still in the cache. Thieves take the oldest, which among new ones tend to be the largest.
class WorkQueue {
 public:
  static constexpr std::size_t most_stolen = 128;

  void push_started(Runnable& runnable) noexcept {
    if (!started_.push(runnable)) [[unlikely]] {
      push_behind(runnable);
    }
  }

  void push_woken(Runnable& runnable) noexcept {
    if (Runnable* displaced = std::exchange(just_woken_, &runnable)) woken_.push(*displaced);
    store(woken_added_, load(woken_added_) + 1);
  }

  void push_behind(Runnable& runnable) noexcept {
    woken_.push(runnable);
    store(woken_added_, load(woken_added_) + 1);
  }

  /// Null if there is none.
  [[nodiscard]] Runnable* pop_just_woken() noexcept {
    if (!just_woken_) return nullptr;
    store(woken_taken_, load(woken_taken_) + 1);
    return std::exchange(just_woken_, nullptr);
  }

  /// The one woken last goes behind the others after all.
  void demote_just_woken() noexcept {
    if (just_woken_) woken_.push(*std::exchange(just_woken_, nullptr));
  }

  [[nodiscard]] Runnable* pop_woken() noexcept {
    Runnable* const runnable = woken_.pop();
    if (runnable) store(woken_taken_, load(woken_taken_) + 1);
    return runnable;
  }

  /// Each takes up to half, rounded up.
  void steal_started(RunQueue& loot, std::size_t most = most_stolen) noexcept {
    started_.steal(loot, most);
  }
  void steal_woken(RunQueue& loot, std::size_t most = most_stolen) noexcept {
    demote_just_woken();
    for (std::size_t count = std::min((woken_.size() + 1) / 2, most); count > 0; --count) {
      loot.push(*pop_woken());
    }
  }

  /// Gives back the room that a burst of new coroutines took.
  void shrink() noexcept { started_.shrink(capacity_kept); }

  [[nodiscard]] StartedQueue& started() noexcept { return started_; }

  [[nodiscard]] std::uint32_t started_count() const noexcept { return started_.size(); }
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

  static constexpr std::uint32_t capacity_kept = 1024;

  static std::uint32_t load(const Count& count) noexcept {
    return count.load(std::memory_order_relaxed);
  }
  static void store(Count& count, std::uint32_t value) noexcept {
    count.store(value, std::memory_order_relaxed);
  }

  Runnable* just_woken_ = nullptr;
  RunQueue woken_;
  Count woken_added_{0};
  Count woken_taken_{0};
  StartedQueue started_;
};

}  // namespace galpi::detail
