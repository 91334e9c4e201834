#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <vector>

#include <galpi/core/result.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi::detail {

class Schedule;

/// The errors of a test. The first of the highest rank is thrown, with the others suppressed.
///
/// Threading: every member is callable from any thread.
class TestErrors {
 public:
  enum class Rank : std::uint8_t { unhandled, body, stuck };

  void add(const std::exception_ptr& error, Rank rank = Rank::unhandled);
  [[nodiscard]] bool any();
  /// Null if there is none.
  [[nodiscard]] std::exception_ptr earliest();
  void throw_first();

 private:
  std::mutex mutex_;
  std::vector<Failure> all_;  // In order of arrival.
  std::size_t first_ = 0;
  Rank rank_of_first_ = Rank::unhandled;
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
