#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// Where a worker gets its next coroutine from.
enum class Source : std::uint8_t {
  woken,
  started,
  pinned,
  shared,     ///< Timers, and all that other threads dispatch.
  neighbour,  ///< Another worker, which is stuck in a long turn.
};

/// How long one kind of work may keep a worker before the others are considered.
inline constexpr std::chrono::microseconds time_slice{100};

/// Shares a worker's time among its sources, by deficit round robin. They take turns, but one that
/// has used a slice more than the others is passed over. So a thousand short turns from one source
/// do not each wait for a long turn from another.
class TimeShares {
 public:
  using Set = unsigned;

  [[nodiscard]] static constexpr Set only(Source source, bool is_in = true) noexcept {
    return Set{is_in} << static_cast<unsigned>(source);
  }

  /// `ready` is not empty. Those in `exempt`, a part of it, are never passed over.
  [[nodiscard]] Source choose(Set ready, Set exempt) noexcept {
    if ((ready & ~in_debt_) == 0) [[unlikely]] {
      forgive(ready);
    }
    const Set eligible = (ready & ~in_debt_) | exempt;
    const Set later = eligible & ~(2 * only(chosen_) - 1);
    return chosen_ = static_cast<Source>(std::countr_zero(later != 0 ? later : eligible));
  }

  [[nodiscard]] Source chosen() const noexcept { return chosen_; }

  /// Whether choose() would give `source` again, if no other were ready.
  [[nodiscard]] bool may_repeat(Source source) const noexcept {
    return chosen_ == source && (in_debt_ & only(source)) == 0;
  }

  /// Books `time` to the source that was chosen last.
  void charge(std::chrono::nanoseconds time) noexcept {
    std::chrono::nanoseconds& debt = debts_[static_cast<std::size_t>(chosen_)];
    debt = std::min(debt + time, largest_debt);
    in_debt_ |= only(chosen_, debt >= time_slice);
  }

 private:
  static constexpr std::size_t source_count = 5;
  static constexpr std::chrono::nanoseconds largest_debt = 20 * time_slice;

  /// Lowers all debts alike, until one of `ready` has none.
  GALPI_NOINLINE void forgive(Set ready) noexcept {
    std::chrono::nanoseconds least = largest_debt;
    for (std::size_t index = 0; index < source_count; ++index) {
      if ((ready & only(static_cast<Source>(index))) != 0) least = std::min(least, debts_[index]);
    }
    in_debt_ = 0;
    for (std::size_t index = 0; index < source_count; ++index) {
      debts_[index] -= std::min(least, debts_[index]);
      in_debt_ |= only(static_cast<Source>(index), debts_[index] >= time_slice);
    }
  }

  Source chosen_ = Source::woken;
  Set in_debt_ = 0;
  std::array<std::chrono::nanoseconds, source_count> debts_{};
};

}  // namespace galpi::detail
