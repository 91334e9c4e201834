#pragma once

#include <chrono>
#include <optional>
#include <type_traits>

#include <galpi/core/duration.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/job/current.hpp>

namespace galpi {

namespace detail {

inline Instant time_of(Caller caller) { return caller.executor().timers().now(); }

inline std::optional<Instant> deadline_of(Caller caller) {
  const Job job = Job::of(caller);
  return job ? job.deadline() : std::nullopt;
}

/// Rounds up. What is out of range becomes the first or the last instant there is.
template <class Clock, class Length>
constexpr Instant to_instant(std::chrono::time_point<Clock, Length> time) {
  static_assert(std::is_same_v<Clock, Instant::clock>,
                "galpi: a deadline is a point on the dispatcher's clock, such as `co_await "
                "current_time() + 1s`. For a point on another clock, which may jump, pass `point - "
                "Clock::now()` to delay or with_timeout.");
  const Length since_epoch = time.time_since_epoch();
  if (since_epoch == Length::min()) return Instant::min();
  return since_epoch < Length::zero() ? Instant() - Duration(-since_epoch)
                                      : Instant() + Duration(since_epoch);
}

}  // namespace detail

/// `co_await current_time()` gives the Instant on the caller's dispatcher's clock, which is virtual
/// in a test. It neither suspends nor checks.
[[nodiscard]] inline auto current_time() noexcept { return detail::Ask<detail::time_of>(); }

/// `co_await current_deadline()` gives the Instant at which the first of the enclosing timeouts and
/// deadlines will cancel the caller, as a std::optional. Those outside a non_cancellable() do not
/// count. It neither suspends nor checks.
[[nodiscard]] inline auto current_deadline() noexcept { return detail::Ask<detail::deadline_of>(); }

}  // namespace galpi
