#pragma once

#include <exception>
#include <functional>
#include <source_location>
#include <string>
#include <type_traits>
#include <vector>

#include <galpi/core/context.hpp>
#include <galpi/core/dropped_work.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// An error that nobody can receive.
struct GALPI_API UnhandledError {
  std::exception_ptr error;
  Context context;                   ///< Of the coroutine that failed.
  std::source_location launched_at;  ///< Line 0 if it is not known.

  /// The suspended calls that the error has left, innermost first: each co_await, and each launch
  /// of a child, that it has come through. The first is the last co_await that the function which
  /// threw had reached, if it had reached any. A long chain loses its middle.
  std::vector<std::source_location> calls = {};

  /// The coroutine's name, where it was launched, the error, and a line for each of the calls.
  [[nodiscard]] std::string describe() const;
};

using UnhandledErrorReporter = std::function<void(const UnhandledError&)>;

/// Replaces the process's reporter and returns the old one. An empty one, as at the start, prints
/// to standard error. The program goes on either way.
///
/// Threading: callable from any thread. The reporter is called from any thread, even several.
GALPI_API UnhandledErrorReporter set_unhandled_error_reporter(UnhandledErrorReporter reporter);

/// Refuses a reporter that suspends.
template <class F>
  requires detail::PendingWork<std::invoke_result_t<F&, const UnhandledError&>>
UnhandledErrorReporter set_unhandled_error_reporter(F /*reporter*/) {
  detail::refuse_suspending_callback<std::invoke_result_t<F&, const UnhandledError&>>();
  return {};
}

/// Hands an error to that reporter.
///
/// Threading: callable from any thread.
GALPI_API void report_unhandled_error(const UnhandledError& report) noexcept;

/// Calls `callback`, and reports what it throws: for callbacks whose caller cannot take an error.
template <class F>
void call_and_report(F&& callback, const Context& context = {}) noexcept {
  detail::refuse_suspending_callback<decltype(callback())>();
  try {
    callback();
  } catch (...) {
    report_unhandled_error({current_error(), context, {}});
  }
}

}  // namespace galpi
