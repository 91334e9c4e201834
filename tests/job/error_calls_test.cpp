// The calls that an unhandled error has left. Lines are counted from `here`.

#include <gmock/gmock.h>

#include <chrono>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <string>
#include <vector>

#include <galpi/test.hpp>

#include "support/places.hpp"

namespace error_calls_tests {

using namespace galpi;
using namespace std::chrono_literals;
using testing::ElementsAre;
using Here = std::source_location;

/// Launches `body` where nobody receives its error, and gives the lines of the report.
template <class B>
std::vector<int> calls_of(const Here& here, const B& body) {
  std::vector<int> lines;
  const auto before = set_unhandled_error_reporter([&](const UnhandledError& report) {
    for (const Here& call : report.calls)
      lines.push_back(static_cast<int>(call.line() - here.line()));
  });
  run_blocking(supervisor_scope([&](Scope& scope) { scope.launch(body); }));
  set_unhandled_error_reporter(before);
  return lines;
}

TEST(ErrorCalls, AreTheAwaitsThatItCameThroughInnermostFirst) {
  const Here here = Here::current();
  const auto parse = []() -> Task<> {
    co_await yield();
    throw std::runtime_error("bad");
  };
  const auto load = [&]() -> Task<> { co_await parse(); };
  const auto handle = [&]() -> Task<> { co_await load(); };
  EXPECT_THAT(calls_of(here, handle), ElementsAre(2, 5, 6));
}

TEST(ErrorCalls, GoOnThroughScopesThreadsAndCleanups) {
  const Here here = Here::current();
  const auto parse = [] { throw std::runtime_error("bad"); };
  const auto read = [&]() -> Task<> { co_await with_context(dispatchers::io(), parse); };
  const auto guard = [&]() -> Task<> { co_await try_finally(read(), [] { return delay(1ms); }); };
  const auto limit = [&]() -> Task<> { co_await with_timeout(1h, guard); };
  const auto again = [&]() -> Task<> { co_await retry({.attempts = 1}, limit); };
  const auto both = [&]() -> Task<> { co_await when_all(again(), yield()); };
  EXPECT_THAT(calls_of(here, both), ElementsAre(2, 3, 4, 5, 6));
}

TEST(ErrorCalls, GoOnThroughAWhenAllThatNeverSuspends) {
  const Here here = Here::current();
  const auto parse = []() -> Task<> { co_await Task<>(); };
  const auto inner = [&]() -> Task<> { co_await when_all(parse(), parse()); };
  const auto outer = [&]() -> Task<> { co_await when_all(inner(), inner()); };
  EXPECT_THAT(calls_of(here, outer), ElementsAre(1, 2, 3));
}

TEST(ErrorCalls, IncludeTheLaunchOfAChild) {
  const Here here = Here::current();
  const auto child = []() -> Task<> { co_await Task<>(); };
  const auto spread = [&](Scope& scope) { scope.launch(child); };
  const auto handle = [&]() -> Task<> { co_await coroutine_scope(spread); };
  EXPECT_THAT(calls_of(here, handle), ElementsAre(1, 2, 3));
}

TEST(ErrorCalls, LeaveOutThoseOfAnEarlierErrorInTheSameMemory) {
  const Here here = Here::current();
  const auto parse = []() -> Task<> {
    co_await yield();
    throw std::runtime_error("first");
  };
  const auto handle = [&]() -> Task<> {
    try {
      co_await parse();
    } catch (const std::runtime_error&) {
      // Another takes its place.
    }
    throw std::runtime_error("second");
  };
  const std::vector<int> lines = calls_of(here, handle);
  EXPECT_THAT(lines, testing::Contains(7));
  // Standard C++ cannot tell the two apart.
  EXPECT_TRUE(lines.size() == 1 || !detail::can_change_exception_state());
}

TEST(ErrorCalls, DoNotKeepACaughtErrorAlive) {
  const auto payload = std::make_shared<int>();
  const auto fail = [&]() -> Task<> {
    co_await yield();
    throw std::shared_ptr(payload);
  };
  run_test([&]() -> Task<> {
    try {
      co_await fail();
    } catch (const std::shared_ptr<int>&) {
      EXPECT_EQ(payload.use_count(), 2);
    }
    EXPECT_EQ(payload.use_count(), 1);
  });
}

Task<> fail_at_depth(int depth) {
  if (depth == 0) throw std::runtime_error("deep");
  if (depth % 2 == 0) co_await fail_at_depth(depth - 1);
  if (depth % 2 == 1) co_await fail_at_depth(depth - 1);
}

TEST(ErrorCalls, OfADeepRecursionKeepBothEnds) {
  const Here here = Here::current();
  const auto handle = []() -> Task<> { co_await fail_at_depth(1000); };
  const std::vector<int> lines = calls_of(here, handle);
  ASSERT_EQ(lines.size(), 31U);
  EXPECT_EQ(lines.front(), -4);
  EXPECT_EQ(lines.back(), 1);
}

TEST(ErrorCalls, AreDescribedToAHandlerToo) {
  std::string described;
  const CoroutineExceptionHandler handler(
      [&](const Context& /*context*/, const std::exception_ptr& error) {
        described = describe_error(error);
      });
  const Here here = Here::current();
  const auto child = []() -> Task<> { co_await Task<>(); };
  run_blocking(supervisor_scope([&](Scope& scope) { scope.launch(handler, child); }));
  EXPECT_THAT(testing_support::with_relative_lines(described, here),
              testing::EndsWith("\n  at +1\n  at +2"));
}

}  // namespace error_calls_tests
