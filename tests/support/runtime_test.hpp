#pragma once

// What the tests of the layers up to dispatch share.

#include <gmock/gmock.h>

#include <chrono>
#include <exception>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <galpi/dispatch/run_blocking.hpp>
#include <galpi/dispatch/thread_pool.hpp>
#include <galpi/job/cancellable_continuation.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/current.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/test/run_test.hpp>
#include <galpi/time/delay.hpp>

#include "support/error_reports.hpp"
#include "support/event_log.hpp"
#include "support/live_counter.hpp"
#include "support/portable.hpp"

namespace galpi {
namespace testing_support {

using Texts = std::vector<std::string>;

inline std::exception_ptr make_error(const char* message) {
  return std::make_exception_ptr(std::runtime_error(message));
}

inline Task<> fail_after(Duration wait, const char* message) {
  co_await delay(wait);
  throw std::runtime_error(message);
}

/// Waits for cancellation, and fails instead of unwinding.
inline Task<> fail_when_cancelled(const char* message) {
  static_cast<void>(co_await outcome_of(await_cancellation()));
  throw std::runtime_error(message);
}

template <class T>
Task<T> give_after(Duration wait, T value) {
  co_await delay(wait);
  co_return std::move(value);
}

/// "success", "cancelled", or the error's message.
template <class T>
std::string ending_of(const Result<T>& result) {
  if (result.is_failure()) return message_of(result.error());
  return result.is_cancelled() ? "cancelled" : "success";
}

inline std::string ending_of(const Job& job) {
  return job.is_completed() ? ending_of(*job.outcome()) : "unfinished";
}

inline Texts suppressed_messages(const std::exception_ptr& error) {
  Texts messages;
  for (const auto& other : suppressed_errors(error)) messages.push_back(message_of(other));
  return messages;
}

/// The type and message of what `action` throws.
template <class F>
std::string thrown_by(F action) {
  try {
    action();
  } catch (...) {
    return describe_error(std::current_exception());
  }
  return "nothing";
}

/// How describe_error() begins for what make_error(message) makes.
inline std::string described(const char* message) {
  return name_of_type<std::runtime_error>("std::runtime_error") + ": " + message;
}

/// Matches describe_error() of a Misuse that says `text`.
inline ::testing::Matcher<const std::string&> names_misuse(const char* text) {
  return ::testing::AllOf(::testing::StartsWith(name_of_type<Misuse>("galpi::Misuse") + ": "),
                          ::testing::HasSubstr(text));
}

/// Blocks until `condition()` holds. If it never does, the test's own timeout says so.
template <class F>
void block_until(F condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::microseconds(200));
}

/// For a death test in a program that has threads.
inline void die_in_a_new_process() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

}  // namespace testing_support

using namespace std::chrono_literals;
using namespace testing_support;
using ::testing::HasSubstr;

}  // namespace galpi
