#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

#include <galpi/core/executor.hpp>
#include <galpi/platform/compiler.hpp>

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
  void push_started(Runnable& runnable) noexcept {
    if (started_count() == capacity_ && !grow()) [[unlikely]] {
      return push_behind(runnable);
    }
    const std::uint32_t end = load(started_end_);
    started(end) = &runnable;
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
    return started(end);
  }

  /// Each takes half, rounded up, and no more than a batch.
  void steal_started(RunQueue& loot) noexcept {
    for (std::size_t count = loot_of(started_count()); count > 0; --count) {
      loot.push(*pop_oldest_started());
    }
  }
  void steal_woken(RunQueue& loot) noexcept {
    if (just_woken_) woken_.push(*std::exchange(just_woken_, nullptr));
    for (std::size_t count = loot_of(woken_.size()); count > 0; --count) {
      loot.push(*pop_woken());
    }
  }

  /// Gives back the room that a burst of new coroutines took.
  void shrink() noexcept {
    if (capacity_ <= least_capacity || started_count() != 0) return;
    started_.reset();
    capacity_ = 0;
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
  static constexpr std::uint32_t least_capacity = 1024;
  static constexpr std::size_t most_stolen = 128;

  static std::uint32_t load(const Count& count) noexcept {
    return count.load(std::memory_order_relaxed);
  }
  static void store(Count& count, std::uint32_t value) noexcept {
    count.store(value, std::memory_order_relaxed);
  }

  static std::size_t loot_of(std::size_t count) noexcept {
    return std::min((count + 1) / 2, most_stolen);
  }

  Runnable*& started(std::uint32_t index) noexcept { return started_[index & (capacity_ - 1)]; }

  GALPI_NOINLINE bool grow() noexcept {
    const std::uint32_t capacity = std::max(least_capacity, 2 * capacity_);
    std::unique_ptr<Runnable*[]> ring(new (std::nothrow) Runnable*[capacity]);
    if (!ring || capacity <= capacity_) return false;
    for (std::uint32_t index = load(started_begin_); index != load(started_end_); ++index) {
      ring[index & (capacity - 1)] = started(index);
    }
    started_ = std::move(ring);
    capacity_ = capacity;
    return true;
  }

  Runnable* pop_oldest_started() noexcept {
    const std::uint32_t begin = load(started_begin_);
    store(started_begin_, begin + 1);
    return started(begin);
  }

  Runnable* just_woken_ = nullptr;
  RunQueue woken_;
  Count woken_added_{0};
  Count woken_taken_{0};
  Count started_begin_{0};
  Count started_end_{0};
  std::uint32_t streak_ = 0;
  std::uint32_t started_pops_ = 0;
  std::uint32_t capacity_ = 0;  // A power of two.
  std::unique_ptr<Runnable*[]> started_;
};

}  // namespace galpi::detail
