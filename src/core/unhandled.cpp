#include <galpi/core/unhandled.hpp>

#include <cstdio>
#include <memory>
#include <new>
#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/support/place.hpp>

#include "runtime_link.hpp"

namespace galpi {
namespace {

void print(const UnhandledError& report) noexcept {
  try {
    std::fprintf(stderr, "galpi: %s\n", report.describe().c_str());
  } catch (const std::bad_alloc&) {
    std::fputs("galpi: unhandled error, and no memory to describe it\n", stderr);
  }
}

}  // namespace

std::string UnhandledError::describe() const {
  const auto* name = context.get<CoroutineName>();
  std::string text = "unhandled error in ";
  text += name ? "coroutine \"" + name->name() + '"' : "an unnamed coroutine";
  if (launched_at.line() != 0) text += ", launched at " + detail::place_of(launched_at);
  return text + ": " +
         (calls.empty() ? describe_error(error) : detail::describe_with_calls(error, calls));
}

UnhandledErrorReporter set_unhandled_error_reporter(UnhandledErrorReporter reporter) {
  const auto before = detail::runtime().exchange_reporter(
      reporter ? std::make_shared<UnhandledErrorReporter>(std::move(reporter)) : nullptr);
  return before ? *before : UnhandledErrorReporter();
}

void report_unhandled_error(const UnhandledError& report) noexcept {
  try {
    // Each report calls a copy, since several threads may report at once.
    if (const auto reporter = detail::runtime().reporter()) {
      return UnhandledErrorReporter(*reporter)(report);
    }
  } catch (...) {
    add_suppressed(report.error, current_error());
  }
  print(report);
}

}  // namespace galpi
