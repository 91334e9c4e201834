#pragma once

#include <exception>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <galpi/core/unhandled.hpp>

namespace galpi::testing_support {

/// The what() of an error, which must be a std::exception.
inline std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& caught) {
    return caught.what();
  }
}

/// While it lives, it collects the process's unhandled errors.
class ErrorReports {
 public:
  ErrorReports()
      : previous_(set_unhandled_error_reporter([this](const UnhandledError& report) {
          const std::lock_guard lock(mutex_);
          messages_.push_back(message_of(report.error));
          descriptions_.push_back(report.describe());
        })) {}
  ErrorReports(const ErrorReports&) = delete;
  ErrorReports& operator=(const ErrorReports&) = delete;
  ~ErrorReports() { set_unhandled_error_reporter(std::move(previous_)); }

  /// The what() of each error, oldest first.
  [[nodiscard]] std::vector<std::string> messages() const {
    const std::lock_guard lock(mutex_);
    return messages_;
  }

  /// Each whole report, with the coroutine's name and place.
  [[nodiscard]] std::vector<std::string> descriptions() const {
    const std::lock_guard lock(mutex_);
    return descriptions_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> messages_;
  std::vector<std::string> descriptions_;
  UnhandledErrorReporter previous_;
};

}  // namespace galpi::testing_support
