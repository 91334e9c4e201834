#pragma once

#include <cstdint>

#include <galpi/core/duration.hpp>

namespace galpi::detail {

/// For one emptying of a thread's unconfined queue. Each coroutine in it has a fresh TurnBudget, so
/// two that keep waking each other would never give the thread back.
class ChainBudget {
 public:
  ChainBudget() noexcept;
  ChainBudget(const ChainBudget&) = delete;
  ChainBudget& operator=(const ChainBudget&) = delete;
  ~ChainBudget();

  /// Counts a turn of the calling thread's chain. Returns true, from then on, once the chain has
  /// lasted as long as one turn may.
  [[nodiscard]] static bool spend(bool is_in_virtual_time) noexcept;

 private:
  ChainBudget* outer_;
  Instant began_;
  Instant last_tick_;
  std::uint64_t turns_ = 0;
  std::uint64_t ticks_ = 0;
};

}  // namespace galpi::detail
