#pragma once

#include <exception>
#include <mutex>

#include <galpi/core/result.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi::detail {

class Schedule;

/// The first error of a test, with the later ones suppressed.
///
/// Threading: every member is callable from any thread.
class TestErrors {
 public:
  void add(const std::exception_ptr& error);
  [[nodiscard]] bool any();
  void throw_first();

 private:
  std::mutex mutex_;
  Failure first_;
};

/// While it lives, the errors that nobody handles go to a test, ahead of the process's reporter:
/// those of the calling thread, and those of threads that run no test.
class UnhandledToTest : public ListLink<UnhandledToTest> {
 public:
  /// `schedule` may be null.
  UnhandledToTest(TestErrors& errors, Schedule* schedule);
  UnhandledToTest(const UnhandledToTest&) = delete;
  ~UnhandledToTest();

 private:
  static void take(const UnhandledError& report);

  TestErrors& errors_;
  Schedule* schedule_;
  UnhandledToTest* outer_;
};

}  // namespace galpi::detail
