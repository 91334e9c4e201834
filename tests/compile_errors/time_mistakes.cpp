#include <optional>

#include <galpi/time/delay.hpp>
#include <galpi/time/retry.hpp>

galpi::Task<> mistakes() {
  // error: a deadline is a point on the dispatcher's clock
  co_await galpi::delay_until(std::chrono::system_clock::now());
  const auto ask = [] { return std::optional(1); };
  // error: retry cannot tell whether this test is for the body's errors or for its value
  co_await galpi::retry({}, ask, [](const auto& answer) { return !answer; });
  // error: Write `retry({.attempts = 3}, body)`
  co_await galpi::retry(3, ask);
  // error: retry takes a RetryPolicy and then the body
  co_await galpi::retry(ask);
  // error: a body is a Task, a wait or a callable, and this is a value
  co_await galpi::retry({.attempts = 3}, ask());
}
