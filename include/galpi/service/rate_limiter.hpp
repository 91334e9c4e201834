#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <galpi/core/duration.hpp>
#include <galpi/core/task.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi {

/// A number of tokens, which may have a fraction. A number of any type converts to it.
class Rate {
 public:
  template <class Number>
    requires std::is_arithmetic_v<Number>
  constexpr Rate(Number tokens) noexcept : tokens_(static_cast<double>(tokens)) {}

  constexpr operator double() const noexcept { return tokens_; }

 private:
  double tokens_;
};

namespace detail {

/// Up to here, a double holds every whole number.
constexpr double highest_rate = 0x1p53;

constexpr std::size_t default_burst(double rate, Duration per) {
  constexpr Duration slack = std::chrono::milliseconds(10);
  constexpr double most = std::min(highest_rate, static_cast<double>(PTRDIFF_MAX));
  const double tokens = rate / static_cast<double>(std::max<std::int64_t>(per / slack, 1));
  return tokens > 1 ? static_cast<std::size_t>(std::min(tokens, most)) : 1;
}

}  // namespace detail

/// `{.rate = 100, .burst = 20}` is 100 tokens a second, of which 20 may be taken at once.
struct RateLimit {
  /// How many tokens come in each `per`, evenly spaced. More than 0, so 0.5 is one in two `per`.
  Rate rate = 0;
  Duration per = std::chrono::seconds(1);
  /// How many unused tokens are kept. At least 1. By default, those of 10 ms, since with fewer a
  /// caller whose timers are a little late could not reach the rate.
  std::size_t burst = detail::default_burst(rate, per);
};

/// Limits how often something is done: a token bucket, which begins full. It keeps time by its
/// callers' dispatchers, and runs nothing of its own. It is fair: waiters are served in order of
/// arrival, and nobody can get in ahead of them.
///
/// Threading: every member is callable from any thread.
/// Lifetime: it must outlive its waiters. If it does not, it says so and aborts.
class GALPI_API RateLimiter {
 public:
  /// Throws: Misuse if `limit` is out of range.
  explicit RateLimiter(const RateLimit& limit);
  RateLimiter(const RateLimiter&) = delete;
  RateLimiter& operator=(const RateLimiter&) = delete;
  ~RateLimiter();

  /// Takes `tokens`, suspending until there are that many. A waiter that is woken late counts as
  /// served on time, so the rate does not drift. Taking 0 never waits.
  ///
  /// Cancellation: checks first, and is cancellable and prompt. A cancelled caller takes no token,
  ///   and those behind it move up.
  /// Throws: Misuse if `tokens` is more than the burst.
  Task<> acquire(std::size_t tokens = 1);

  /// `co_await limiter.try_acquire()` gives false, and takes nothing, where acquire() would wait.
  /// It is awaited only to read the dispatcher's clock.
  ///
  /// Cancellation: checks, and takes no token if the caller is cancelled.
  /// Throws: as acquire().
  Task<bool> try_acquire(std::size_t tokens = 1);

 private:
  class Request;

  // These three need the lock.
  void refill(Instant now, std::uint64_t at_most) noexcept;
  [[nodiscard]] bool take(std::uint64_t cost) noexcept;
  [[nodiscard]] bool take_unless_waited_for(std::uint64_t cost, const TimerQueue& clock) noexcept;

  [[nodiscard]] std::uint64_t cost_of(std::size_t tokens) const;
  [[nodiscard]] Duration take_as_first(std::uint64_t cost, const TimerQueue& clock) noexcept;
  void pass_first_place() noexcept;
  void refund(std::uint64_t cost) noexcept;

  // Credit is in a unit that makes both of these whole numbers, so nothing is ever rounded away.
  std::uint64_t credit_per_token_;
  std::uint64_t credit_per_nanosecond_;
  std::uint64_t capacity_;
  const RateLimit limit_;  // Its rate is a whole number.

  detail::SpinLock lock_;
  std::uint64_t credit_;
  Instant refilled_at_ = Instant::max();
  bool has_first_ = false;  // The first waiter is in a delay, and not in the list.
  detail::IntrusiveList<Request> behind_first_;
};

}  // namespace galpi
