#include <galpi/core/unhandled.hpp>

#include <cstdio>
#include <mutex>
#include <new>
#include <utility>

#include <galpi/core/errors.hpp>

namespace galpi {
namespace {

struct Reporting {
  std::mutex mutex;
  UnhandledErrorReporter reporter;
};

// Never destroyed, since coroutines can fail while the program exits.
Reporting& reporting() {
  static auto* const instance = new Reporting;
  return *instance;
}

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
  if (launched_at.line() != 0) {
    text += std::string(", launched at ") + launched_at.file_name() + ':' +
            std::to_string(launched_at.line());
  }
  return text + ": " + describe_error(error);
}

UnhandledErrorReporter set_unhandled_error_reporter(UnhandledErrorReporter reporter) {
  const std::lock_guard lock(reporting().mutex);
  return std::exchange(reporting().reporter, std::move(reporter));
}

void report_unhandled_error(const UnhandledError& report) noexcept {
  try {
    std::unique_lock lock(reporting().mutex);
    const UnhandledErrorReporter reporter = reporting().reporter;
    lock.unlock();
    if (reporter) return reporter(report);
  } catch (...) {
    add_suppressed(report.error, current_error());
  }
  print(report);
}

}  // namespace galpi
