#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/job/cancellation.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/support/parameters.hpp>
#include <galpi/time/delay.hpp>
#include <galpi/time/detail/refusals.hpp>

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

  [[nodiscard]] bool is_last_attempt() const noexcept {
    return attempts_made_ + 1 == policy_.attempts;
  }

  /// The type and message of the error of the last attempt. Empty if it had none.
  [[nodiscard]] const std::string& last_error() const noexcept { return last_error_; }

  /// Gives the wait before the next attempt, after one that was not the last.
  [[nodiscard]] Duration next_wait();

  /// Gives the wait before the next attempt, or throws `error` if there is to be none.
  [[nodiscard]] Duration after_failure(const std::exception_ptr& error, bool is_worth_retrying);

 private:
  RetryPolicy policy_;
  std::size_t attempts_made_ = 0;
  std::chrono::duration<double, std::nano> next_delay_;
  std::vector<std::exception_ptr> earlier_errors_;
  std::string last_error_;
};

/// A delay that names the error before it, which a Timeout around the retry would otherwise hide.
class GALPI_API RetryPause final : public TimedWait {
 public:
  RetryPause(Duration length, const Backoff& backoff) noexcept
      : length_(length), backoff_(backoff) {}

  bool suspend(Caller caller) { return wait_for(caller, length_); }

 private:
  [[nodiscard]] std::string describe() const override;
  [[nodiscard]] bool is_timed() const noexcept override { return !length_.is_forever(); }

  Duration length_;
  const Backoff& backoff_;
};

/// What the test of a retry is shown.
enum class Judged : std::uint8_t { errors, values, results };

template <class Test, class T>
concept JudgesValues = std::invocable<Test, const std::remove_reference_t<T>&>;

/// Such as a std::expected: a test with an `auto` parameter might well be meant for it.
template <class T>
concept SaysWhetherItFailed =
    std::is_same_v<T, bool> || (!std::is_arithmetic_v<T> && std::is_constructible_v<bool, T>);

template <class F>
concept HasOneSignature = !std::is_class_v<F> || HasOneCall<F>;

template <Judged Shown, class B, class Test>
Task<BodyResult<B>> run_retry(RetryPolicy policy, B body, Test is_worth_retrying) {
  Backoff backoff(policy);
  const auto attempt = [&](Scope& scope) { return body_task(body, scope); };
  for (;;) {
    Duration wait;
    {
      Result<BodyResult<B>> result = co_await outcome_of(coroutine_scope(attempt));
      const std::exception_ptr error = result.error();
      bool retries = result.is_failure();
      if constexpr (Shown == Judged::errors) {
        if (error) retries = static_cast<bool>(co_await invoke_as_task(is_worth_retrying, error));
      } else if constexpr (Shown == Judged::values) {
        if (result.is_success() && !backoff.is_last_attempt()) {
          const auto& value = std::as_const(result).value();
          retries = static_cast<bool>(co_await invoke_as_task(is_worth_retrying, value));
        }
      } else if (!result.is_cancelled() && !backoff.is_last_attempt()) {
        const auto& ending = result;
        retries = static_cast<bool>(co_await invoke_as_task(is_worth_retrying, ending));
      }
      if (!error && !retries) co_return co_await unwrap(std::move(result));
      wait = error ? backoff.after_failure(result.error(), retries) : backoff.next_wait();
    }
    co_await ensure_active();
    co_await RetryPause(wait, backoff);
  }
}

template <Judged Shown, class B, class Test>
Task<BodyResult<B>> make_retry(const RetryPolicy& policy, B&& body, Test&& test) {
  static_assert(!Suspending<std::decay_t<B>>,
                "galpi: a Task runs only once, so retry needs a callable that makes one");
  refuse_what_gcc12_corrupts<B>();
  refuse_what_gcc12_corrupts<Test>();
  return run_retry<Shown, std::decay_t<B>, std::decay_t<Test>>(policy, std::forward<B>(body),
                                                               std::forward<Test>(test));
}

}  // namespace detail

/// Runs the callable `body`, each time as a coroutine_scope, until it succeeds, waiting longer
/// after each error for which `is_worth_retrying(error)` is true. That test may suspend.
///
/// Cancellation: ends the attempt or the wait, and is never retried.
/// Throws: the last error, with up to ten before it in suppressed_errors().
template <Body B, std::invocable<const std::exception_ptr&> Filter>
Task<BodyResult<B>> retry(const RetryPolicy& policy, B&& body, Filter&& is_worth_retrying) {
  static_assert(
      detail::HasOneSignature<std::decay_t<Filter>> || !detail::SaysWhetherItFailed<BodyResult<B>>,
      "galpi: retry cannot tell whether this test is for the body's errors or for its value. Name "
      "the type of its parameter: std::exception_ptr, the value's type, or a Result of that");
  return detail::make_retry<detail::Judged::errors>(policy, std::forward<B>(body),
                                                    std::forward<Filter>(is_worth_retrying));
}

/// The same for a body that may report a failure in its value, such as a std::expected. The test
/// takes that value, and then every error is retried too; or it takes a Result, and judges both.
/// When the attempts are used up, it gives the last value.
template <Body B, class Test>
  requires(!std::invocable<Test, const std::exception_ptr&>)
Task<BodyResult<B>> retry(const RetryPolicy& policy, B&& body, Test&& is_worth_retrying) {
  using Judged = detail::Judged;
  constexpr bool takes_value = detail::JudgesValues<std::decay_t<Test>&, BodyResult<B>>;
  static_assert(takes_value || std::invocable<std::decay_t<Test>&, const Result<BodyResult<B>>&>,
                "galpi: the test of retry takes a std::exception_ptr, the body's value or a Result "
                "of that, by value or by const reference");
  constexpr Judged shown = takes_value ? Judged::values : Judged::results;
  return detail::make_retry<shown>(policy, std::forward<B>(body),
                                   std::forward<Test>(is_worth_retrying));
}

/// The same for every error.
template <Body B>
Task<BodyResult<B>> retry(const RetryPolicy& policy, B&& body) {
  return retry(policy, std::forward<B>(body), [](const std::exception_ptr&) { return true; });
}

using detail::refusals::retry;

}  // namespace galpi
