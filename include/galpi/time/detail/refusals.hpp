#pragma once

#include <galpi/core/duration.hpp>
#include <galpi/job/non_body.hpp>
#include <galpi/platform/refused.hpp>

namespace galpi {
struct RetryPolicy;
}

namespace galpi::detail::refusals {

// Duration does not refuse a number itself. That would make a user's choice of `f(Duration)` and
// `f(std::optional<int>)` ambiguous.
struct NoUnit {
  template <Number Count>
  NoUnit(Count) GALPI_REFUSED(
      "galpi: a duration needs its unit. Write `100ms`, after `using namespace "
      "std::chrono_literals`, or `std::chrono::milliseconds(count)`.");
};

template <class = void>
void with_timeout(NoBody, ...);
template <class = void>
void with_timeout(NoUnit, NoBody, ...);
template <class = void>
void with_timeout(Duration, NoBody, ...);
template <class = void>
void with_timeout_or_null(NoBody, ...);
template <class = void>
void with_timeout_or_null(NoUnit, NoBody, ...);
template <class = void>
void with_timeout_or_null(Duration, NoBody, ...);

template <class = void>
void with_deadline(Instant, NoBody, ...);
template <class = void>
void with_deadline_or_null(Instant, NoBody, ...);

struct NoPolicy {
  template <class T>
  NoPolicy(const T&) GALPI_REFUSED(
      "galpi: retry takes a RetryPolicy and then the body. Write `retry({.attempts = 3}, body)`.");
};
template <class = void>
void retry(NoPolicy, ...);
template <class = void>
void retry(const RetryPolicy&, NoBody, ...);

}  // namespace galpi::detail::refusals
