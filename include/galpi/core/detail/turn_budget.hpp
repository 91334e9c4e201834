#pragma once

#include <cstdint>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

class Coroutine;

/// Decides when a turn has lasted too long, from the operations in it that did not have to wait.
/// Most of them only count down. At zero a *look* reads the clock; turn_budget.cpp has the rules.
class GALPI_API TurnBudget {
 public:
  // NOLINTNEXTLINE(modernize-use-equals-default): most turns never need the other members
  TurnBudget() noexcept {}

  /// Counts `operations`. Returns true instead if a look is due.
  [[nodiscard]] bool count(std::uint32_t operations) noexcept {
    if (until_look_ <= operations) return true;
    until_look_ -= operations;
    return false;
  }

  /// Returns true if the turn is over, and has then called `running.on_giving_way()`. A turn
  /// `is_borrowed` if plain code has started it, and counts on its running until it suspends.
  [[nodiscard]] bool look(Coroutine& running, bool is_borrowed) noexcept;

  /// After a count() that gave false: returns true if the clock has moved, or has not been read.
  [[nodiscard]] bool needs_early_look() noexcept;

  /// Whether the turn has lasted so long that a look may have ended it.
  [[nodiscard]] bool is_used_up() const noexcept;

  /// The turn has started a timer, which the looks must not miss for long.
  void on_timer_started() noexcept;

  /// How many operations a tight loop may count by itself before it reports them.
  [[nodiscard]] std::uint32_t batch() const noexcept;

 private:
  static constexpr std::uint32_t first_look = 4;

  void lengthen_stride(Coroutine& running) noexcept;
  [[nodiscard]] bool is_over(Coroutine& running, bool is_borrowed) const noexcept;

  std::uint32_t until_look_ = first_look;
  std::uint32_t stride_ = 0;  // Operations from one look to the next. The first look sets the rest.
  std::uint32_t operations_;
  std::uint32_t ticks_;
  std::uint32_t longest_batch_;
  bool has_timer_;
  bool may_look_early_;
  std::int64_t first_look_ms_;
  std::int64_t last_tick_ms_;
};

/// Activation::spend_budget() of the calling thread's innermost, which also looks early.
[[nodiscard]] GALPI_API bool spend_budget(Coroutine& running) noexcept;

}  // namespace galpi::detail
