#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <exception>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/job/cancellation.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/time/delay.hpp>

namespace galpi {

/// How often to try, and how long to wait in between.
struct RetryPolicy {
  /// Including the first. At least 1.
  std::size_t attempts = 3;
  Duration initial_delay = std::chrono::milliseconds(100);
  /// Each delay is this many times the last, up to max_delay. At least 1.
  double factor = 2;
  Duration max_delay = std::chrono::seconds(30);
  /// Each wait is shortened by a random share, up to this, so that clients spread out. From 0 to 1.
  double jitter = 0.5;
};

namespace detail {

/// The waits and the errors of one retry.
class GALPI_API Backoff {
 public:
  /// Throws: Misuse if the policy is out of range.
  explicit Backoff(const RetryPolicy& policy);

  /// Gives the wait before the next attempt, or throws `error` if there is to be none.
  [[nodiscard]] Duration after_failure(const std::exception_ptr& error, bool is_worth_retrying);

 private:
  RetryPolicy policy_;
  std::size_t attempts_made_ = 0;
  std::chrono::duration<double, std::nano> next_delay_;
  std::vector<std::exception_ptr> earlier_errors_;
};

template <class B, class Filter>
Task<BodyResult<B>> run_retry(RetryPolicy policy, B body, Filter is_worth_retrying) {
  Backoff backoff(policy);
  const auto attempt = [&](Scope& scope) { return body_task(body, scope); };
  for (;;) {
    Result<BodyResult<B>> result = co_await outcome_of(coroutine_scope(attempt));
    if (!result.is_failure()) co_return co_await unwrap(std::move(result));
    const std::exception_ptr error = result.error();
    const auto verdict = co_await invoke_as_task(is_worth_retrying, error);
    const Duration wait = backoff.after_failure(error, static_cast<bool>(verdict));
    co_await ensure_active();
    co_await delay(wait);
  }
}

}  // namespace detail

/// Runs the callable `body`, each time as a coroutine_scope, until it succeeds, waiting longer
/// after each error for which `is_worth_retrying(error)` is true. That test may suspend.
///
/// Cancellation: ends the attempt or the wait, and is never retried.
/// Throws: the last error, with up to ten before it in suppressed_errors().
template <Body B, std::invocable<const std::exception_ptr&> Filter>
Task<BodyResult<B>> retry(const RetryPolicy& policy, B&& body, Filter&& is_worth_retrying) {
  static_assert(!Suspending<std::decay_t<B>>,
                "galpi: a Task runs only once, so retry needs a callable that makes one");
  detail::refuse_what_gcc12_corrupts<B>();
  detail::refuse_what_gcc12_corrupts<Filter>();
  return detail::run_retry<std::decay_t<B>, std::decay_t<Filter>>(
      policy, std::forward<B>(body), std::forward<Filter>(is_worth_retrying));
}

/// The same for every error.
template <Body B>
Task<BodyResult<B>> retry(const RetryPolicy& policy, B&& body) {
  return retry(policy, std::forward<B>(body), [](const std::exception_ptr&) { return true; });
}

}  // namespace galpi
