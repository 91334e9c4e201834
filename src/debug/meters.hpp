#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/intrusive_list.hpp>

#include "meter.hpp"
#include "runtime/upkeep_thread.hpp"

namespace galpi::detail {

class MeteredTurn;

/// The executor under whose name the coroutines of `executor` are counted.
[[nodiscard]] const Executor& metered_as(Executor& executor) noexcept;

/// A Meter for each name of a dispatcher. A meter outlives its dispatchers, so that its counters
/// never go back, and points to none of them. Its thread counts the coroutines for a caller that
/// cannot afford to.
///
/// Threading: every member is callable from any thread.
class Meters final : public UpkeepThread {
 public:
  static constexpr std::size_t capacity = 128;

  /// The first call begins the timing.
  [[nodiscard]] static Meters& get();
  /// Null until then.
  [[nodiscard]] static Meters* existing() noexcept { return made.load(std::memory_order_acquire); }

  Meters();
  ~Meters();

  /// Only for whoever is about to dispatch `coroutine`.
  void note_dispatch(Coroutine& coroutine) noexcept;

  [[nodiscard]] RuntimeMetrics read();

 private:
  friend MeteredTurn;

  static constexpr std::size_t others = 0;  // The meter of those that find no room.

  /// Threads spread over several of these, so as not to fight over one lock.
  struct alignas(64) Shard {
    SpinLock lock;
    IntrusiveList<MeteredTurn> under_way;
    std::array<TurnTotals, capacity> totals;
  };

  bool step() noexcept override;
  [[nodiscard]] bool has_queued_work() noexcept override { return is_stepping_; }
  void on_exit() noexcept override { disable(); }
  bool forget_threads() noexcept override;

  [[nodiscard]] std::size_t index_of(Executor& executor) noexcept;
  [[nodiscard]] std::size_t look_up(Executor& executor) noexcept;
  [[nodiscard]] std::size_t index_of_name(std::string name);
  void time_wait(Coroutine& coroutine, bool each, bool is_drawn) noexcept;
  /// Gives how far the timers of each meter's dispatchers are overdue.
  std::vector<std::chrono::nanoseconds> count_coroutines(std::size_t limit);
  [[nodiscard]] std::vector<TurnTotals> add_up_turns();

  static constinit std::atomic<Meters*> made;

  // An executor remembers its meter as this plus the index. Other copies of galpi have other keys.
  const std::uint64_t first_key_;
  std::atomic<bool> has_counted_{false};
  std::atomic<std::size_t> census_size_{0};
  std::atomic<bool> is_stepping_{false};
  unsigned forks_ = 0;

  std::mutex adding_mutex_;
  std::array<std::unique_ptr<Meter>, capacity> meters_;
  std::atomic<std::size_t> size_{0};

  std::array<Shard, 32> shards_;
};

/// While it lives, the calling thread is busy for the dispatcher of `coroutine`, except during the
/// turns that are nested in this one.
class MeteredTurn : public ListLink<MeteredTurn> {
 public:
  /// Only for whoever is about to run `coroutine`.
  MeteredTurn(Meters& meters, Coroutine& coroutine) noexcept;
  MeteredTurn(MeteredTurn&&) = delete;
  ~MeteredTurn();

 private:
  friend Meters;

  [[nodiscard]] Instant now() const noexcept;
  // Under the shard's lock.
  void pause(Instant time) noexcept;
  void go_on(Instant time) noexcept;

  Meters& meters_;
  Meters::Shard& shard_;
  MeteredTurn* outer_;
  std::size_t index_;
  unsigned forks_before_;
  bool is_coarse_ = false;
  Instant since_;
};

}  // namespace galpi::detail
