#include "test_errors.hpp"

#include <cstdio>
#include <utility>

#include "schedule.hpp"

#include <galpi/support/lifetime.hpp>

namespace galpi::detail {
namespace {

/// The tests that are running, on any thread.
struct RunningTests {
  std::mutex mutex;
  IntrusiveList<UnhandledToTest> list;
  UnhandledErrorReporter displaced;
};

RunningTests& running_tests() {
  static NeverDestroyed<RunningTests> instance;
  return *instance;
}

constinit thread_local UnhandledToTest* test_of_thread = nullptr;

}  // namespace

void TestErrors::add(const std::exception_ptr& error, Rank rank) {
  ErrorNote note = ErrorNote::of(error);
  const std::lock_guard lock(mutex_);
  all_.push_back({error, std::move(note)});
  if (rank <= rank_of_first_) return;
  first_ = all_.size() - 1;
  rank_of_first_ = rank;
}

bool TestErrors::any() {
  const std::lock_guard lock(mutex_);
  return !all_.empty();
}

std::exception_ptr TestErrors::earliest() {
  const std::lock_guard lock(mutex_);
  return all_.empty() ? nullptr : all_.front().error;
}

void TestErrors::throw_first() {
  const std::lock_guard lock(mutex_);
  if (all_.empty()) return;
  Failure first = std::move(all_[first_]);
  all_.erase(all_.begin() + static_cast<std::ptrdiff_t>(first_));
  for (Failure& other : all_) first.note.add(first.error, other.error, other.note);
  std::rethrow_exception(first.hand_out());
}

UnhandledToTest::UnhandledToTest(TestErrors& errors, Schedule* schedule)
    : errors_(errors), schedule_(schedule), outer_(test_of_thread) {
  RunningTests& tests = running_tests();
  const std::lock_guard lock(tests.mutex);
  if (tests.list.empty()) tests.displaced = set_unhandled_error_reporter(take);
  tests.list.push_back(*this);
  test_of_thread = this;
}

UnhandledToTest::~UnhandledToTest() {
  test_of_thread = outer_;
  RunningTests& tests = running_tests();
  const std::lock_guard lock(tests.mutex);
  tests.list.remove(*this);
  if (tests.list.empty()) set_unhandled_error_reporter(std::exchange(tests.displaced, {}));
}

void UnhandledToTest::take(const UnhandledError& report) {
  if (UnhandledToTest* const test = test_of_thread) {
    if (test->schedule_) test->schedule_->note_failure();
    return test->errors_.add(report.error);
  }
  RunningTests& tests = running_tests();
  const std::lock_guard lock(tests.mutex);
  for (UnhandledToTest* test = tests.list.front(); test; test = tests.list.after(*test)) {
    test->errors_.add(report.error);
  }
  // The last test has ended since this report began.
  if (tests.list.empty()) std::fprintf(stderr, "galpi: %s\n", report.describe().c_str());
}

}  // namespace galpi::detail
