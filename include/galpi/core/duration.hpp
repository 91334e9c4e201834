#pragma once

#include <chrono>
#include <concepts>
#include <limits>
#include <string>

#include <galpi/core/errors.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// A point on a dispatcher's clock, which is std::chrono::steady_clock unless time is virtual.
using Instant = std::chrono::time_point<std::chrono::steady_clock, std::chrono::nanoseconds>;

/// How long to wait. Any std::chrono duration converts to it without overflow: it is rounded up to
/// nanoseconds, what is negative becomes zero, and the type's max() or 292 years become for ever.
class Duration {
 public:
  constexpr Duration() = default;

  /// Throws: Misuse if `length` is not a number.
  template <class Rep, class Period>
  constexpr Duration(std::chrono::duration<Rep, Period> length) : length_(clamp(length)) {}

  [[nodiscard]] static constexpr Duration forever() noexcept {
    Duration longest;
    longest.length_ = Nanoseconds::max();
    return longest;
  }

  [[nodiscard]] constexpr bool is_zero() const noexcept { return length_.count() == 0; }
  [[nodiscard]] constexpr bool is_forever() const noexcept { return length_ == Nanoseconds::max(); }
  [[nodiscard]] constexpr std::chrono::nanoseconds nanoseconds() const noexcept { return length_; }

  /// The instant this long after `start`, or the last instant there is.
  [[nodiscard]] constexpr Instant after(Instant start) const noexcept {
    return start >= Instant::max() - length_ ? Instant::max() : start + length_;
  }

  constexpr bool operator==(const Duration&) const = default;

 private:
  using Nanoseconds = std::chrono::nanoseconds;

  template <class Rep, class Period>
  static constexpr Nanoseconds clamp(std::chrono::duration<Rep, Period> length) {
    using Count = Nanoseconds::rep;
    using Scale = std::ratio_divide<Period, std::nano>;
    if (length.count() <= 0) return Nanoseconds::zero();
    if (length.count() >= std::numeric_limits<Rep>::max()) return Nanoseconds::max();
    if constexpr (std::integral<Rep> && Scale::den == 1) {
      constexpr auto limit =
          static_cast<unsigned long long>(Nanoseconds::max().count() / Scale::num);
      if (static_cast<unsigned long long>(length.count()) > limit) return Nanoseconds::max();
      return Nanoseconds(static_cast<Count>(length.count()) * Scale::num);
    } else {
      const auto exact = static_cast<long double>(length.count()) * Scale::num / Scale::den;
      if (exact >= static_cast<long double>(Nanoseconds::max().count())) return Nanoseconds::max();
      if (!(exact >= 0)) throw Misuse("a duration is not a number; check how it was computed");
      const auto whole = static_cast<Count>(exact);
      return Nanoseconds(static_cast<long double>(whole) < exact ? whole + 1 : whole);
    }
  }

  Nanoseconds length_{0};
};

/// In the largest unit that is exact, such as "1500 ms".
[[nodiscard]] GALPI_API std::string to_string(Duration duration);

}  // namespace galpi
