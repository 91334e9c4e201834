#pragma once

#include <chrono>
#include <compare>
#include <concepts>
#include <limits>
#include <string>
#include <type_traits>

#include <galpi/core/errors.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// A point on a dispatcher's clock, which is std::chrono::steady_clock unless time is virtual.
using Instant = std::chrono::time_point<std::chrono::steady_clock, std::chrono::nanoseconds>;

namespace detail {

template <class T>
concept Number = std::is_arithmetic_v<T>;

template <class Rep, class Period>
constexpr std::chrono::nanoseconds clamp_length(std::chrono::duration<Rep, Period> length) {
  using Nanoseconds = std::chrono::nanoseconds;
  using Count = Nanoseconds::rep;
  using Scale = std::ratio_divide<Period, std::nano>;
  if (length.count() <= 0) return Nanoseconds::zero();
  if (length.count() >= std::numeric_limits<Rep>::max()) return Nanoseconds::max();
  if constexpr (std::integral<Rep> && Scale::den == 1) {
    constexpr auto limit = static_cast<unsigned long long>(Nanoseconds::max().count() / Scale::num);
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

}  // namespace detail

/// How long to wait. Any std::chrono duration converts to it without overflow: it is rounded up to
/// nanoseconds, what is negative becomes zero, and the type's max() or 292 years become for ever.
///
/// It adds, scales and compares with std::chrono's durations and with an Instant. A result keeps
/// to the same range, and for ever stays for ever. Scaling by a fraction gives the nearest
/// nanosecond.
class Duration {
 public:
  constexpr Duration() = default;

  /// Throws: Misuse if `length` is not a number.
  template <class Rep, class Period>
  constexpr Duration(std::chrono::duration<Rep, Period> length)
      : length_(detail::clamp_length(length)) {}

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
  constexpr std::strong_ordering operator<=>(const Duration& other) const noexcept {
    return length_.count() <=> other.length_.count();
  }

  constexpr Duration& operator+=(Duration more) noexcept {
    length_ = more.after(Instant(length_)).time_since_epoch();
    return *this;
  }
  constexpr Duration& operator-=(Duration less) noexcept {
    if (!is_forever()) length_ = length_ > less.length_ ? length_ - less.length_ : Nanoseconds(0);
    return *this;
  }
  /// Throws: Misuse if `factor` is not a number.
  template <detail::Number Factor>
  constexpr Duration& operator*=(Factor factor) {
    if (is_forever() && factor > 0) return *this;
    return *this = nearest(Exact(length_) * static_cast<long double>(factor));
  }
  /// An integer `divisor` rounds down. Throws: Misuse if it is zero, or not a number.
  template <detail::Number Divisor>
  constexpr Duration& operator/=(Divisor divisor) {
    if (divisor == 0) throw Misuse("a duration was divided by zero");
    if (is_forever() && divisor > 0) return *this;
    if constexpr (std::integral<Divisor>) {
      return *this = length_ / divisor;
    } else {
      return *this = nearest(Exact(length_) / static_cast<long double>(divisor));
    }
  }

  friend constexpr Duration operator+(Duration left, Duration right) noexcept {
    return left += right;
  }
  friend constexpr Duration operator-(Duration left, Duration right) noexcept {
    return left -= right;
  }
  friend constexpr Duration operator*(Duration length, detail::Number auto factor) {
    return length *= factor;
  }
  friend constexpr Duration operator*(detail::Number auto factor, Duration length) {
    return length *= factor;
  }
  friend constexpr Duration operator/(Duration length, detail::Number auto divisor) {
    return length /= divisor;
  }
  /// How many whole times `part` fits into `length`. Throws: Misuse if it is zero.
  friend constexpr std::chrono::nanoseconds::rep operator/(Duration length, Duration part) {
    if (part.is_zero()) throw Misuse("a duration was divided by zero");
    return length.length_ / part.length_;
  }
  friend constexpr Duration operator%(Duration length, Duration part) {
    return length.length_ - length / part * part.length_;
  }

  friend constexpr Instant operator+(Instant start, Duration length) noexcept {
    return length.after(start);
  }
  friend constexpr Instant operator+(Duration length, Instant start) noexcept {
    return length.after(start);
  }
  friend constexpr Instant operator-(Instant end, Duration length) noexcept {
    return end <= Instant::min() + length.length_ ? Instant::min() : end - length.length_;
  }
  friend constexpr Instant& operator+=(Instant& time, Duration length) noexcept {
    return time = time + length;
  }
  friend constexpr Instant& operator-=(Instant& time, Duration length) noexcept {
    return time = time - length;
  }

 private:
  using Nanoseconds = std::chrono::nanoseconds;
  using Exact = std::chrono::duration<long double, std::nano>;

  // Rounding up would make 1 s * 0.1 longer than 100 ms, since 0.1 is not exact.
  static constexpr Duration nearest(Exact length) {
    Duration rounded = length;
    if (!rounded.is_forever() && rounded.length_ - length > Exact(0.5)) rounded -= Nanoseconds(1);
    return rounded;
  }

  Nanoseconds length_{0};
};

/// In the largest unit that is exact, such as "1500 ms".
[[nodiscard]] GALPI_API std::string to_string(Duration duration);

}  // namespace galpi
