#include <gmock/gmock.h>

#include <chrono>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include <galpi/test.hpp>

#include "support/error_reports.hpp"
#include "support/portable.hpp"

namespace {

using namespace galpi;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing_support::message_of;

/// When each attempt began, if the first `failures` fail.
std::vector<std::chrono::nanoseconds> attempt_times(RetryPolicy policy, std::size_t failures) {
  std::vector<std::chrono::nanoseconds> times;
  run_test([&](TestScope& test) {
    return retry(policy, [&] {
      times.push_back(test.elapsed());
      if (times.size() <= failures) throw std::runtime_error("again");
    });
  });
  return times;
}

TEST(Retry, WaitsGrowUpToTheLimit) {
  const RetryPolicy policy{
      .attempts = 9, .initial_delay = 1s, .factor = 3, .max_delay = 10s, .jitter = 0};
  EXPECT_THAT(attempt_times(policy, 4), ElementsAre(0s, 1s, 4s, 13s, 23s));
}

TEST(Retry, JitterShortensEachWaitByARandomShare) {
  const auto times =
      attempt_times({.attempts = 99, .initial_delay = 1s, .factor = 1, .jitter = 0.25}, 50);
  std::set<std::chrono::nanoseconds> waits;
  for (std::size_t index = 1; index < times.size(); ++index)
    waits.insert(times[index] - times[index - 1]);
  EXPECT_GT(waits.size(), 40);
  EXPECT_GE(*waits.begin(), 750ms);
  EXPECT_LE(*waits.rbegin(), 1s);
}

TEST(Retry, GivesUpWithTheLastErrorAndKeepsTheEarlierOnes) {
  run_test([]() -> Task<> {
    int attempts = 0;
    const auto fail = [&] { throw std::runtime_error(std::to_string(++attempts)); };
    const Result<> result = co_await outcome_of(retry({}, fail));
    EXPECT_EQ(message_of(result.error()), "3");
    EXPECT_THAT(suppressed_errors(result.error()), ElementsAre(testing::ResultOf(message_of, "1"),
                                                               testing::ResultOf(message_of, "2")));
  });
}

TEST(Retry, StopsAtAnErrorThatIsNotWorthIt) {
  int attempts = 0;
  const auto fail = [&] { throw std::runtime_error(++attempts == 1 ? "busy" : "forbidden"); };
  const auto is_busy = [](const std::exception_ptr& error) { return message_of(error) == "busy"; };
  EXPECT_THROW(run_test(retry({.attempts = 9}, fail, is_busy)), std::runtime_error);
  EXPECT_EQ(attempts, 2);
}

TEST(Retry, AwaitsATestThatSuspends) {
  int attempts = 0;
  const auto fail = [&] { throw std::runtime_error(++attempts == 1 ? "busy" : "forbidden"); };
  const auto is_busy = [](const std::exception_ptr& error) -> Task<bool> {
    co_await delay(1s);
    co_return message_of(error) == "busy";
  };
  EXPECT_THROW(run_test(retry({.attempts = 9}, fail, is_busy)), std::runtime_error);
  EXPECT_EQ(attempts, 2);
}

TEST(Retry, RetriesATimeoutInsideButNotACancellationFromOutside) {
  int attempts = 0;
  const auto attempt = [&] {
    ++attempts;
    return with_timeout(1s, await_cancellation());
  };
  run_test(with_timeout_or_null(2500ms, retry({.attempts = 9, .initial_delay = 0s}, attempt)));
  EXPECT_EQ(attempts, 3);
}

TEST(Retry, NamesABadPolicy) {
  EXPECT_THROW(attempt_times({.attempts = 0}, 0), Misuse);
  EXPECT_THROW(attempt_times({.factor = 0.5}, 0), Misuse);
  EXPECT_THROW(attempt_times({.jitter = 2}, 0), Misuse);
}

TEST(Retry, JudgesAValueAndGivesTheLastWhenTheAttemptsAreUsedUp) {
  run_test([](TestScope& test) -> Task<> {
    const RetryPolicy policy{.attempts = 4, .initial_delay = 1s, .factor = 1, .jitter = 0};
    int calls = 0;
    const auto ask = [&] {
      if (++calls == 2) throw std::runtime_error("dropped");
      return std::make_unique<int>(calls);
    };
    int least = 3;
    const auto is_too_low = [&](const std::unique_ptr<int>& answer) { return *answer < least; };
    const std::unique_ptr<int> third = co_await retry(policy, ask, is_too_low);
    EXPECT_EQ(*third, 3);
    EXPECT_EQ(test.elapsed(), 2s);
    least = 99;
    const std::unique_ptr<int> last = co_await retry(policy, ask, is_too_low);
    EXPECT_EQ(*last, 7);
    EXPECT_EQ(test.elapsed(), 5s);
  });
}

TEST(Retry, ATestOfTheResultJudgesErrorsToo) {
  run_test([]() -> Task<> {
    int calls = 0;
    const auto ask = [&] {
      if (++calls == 2) throw std::runtime_error("fatal");
      return 503;
    };
    const auto is_busy = [](const Result<int>& ending) -> Task<bool> {
      co_await yield();
      co_return ending.is_success() && ending.value() == 503;
    };
    const Result<int> outcome = co_await outcome_of(retry({.attempts = 9}, ask, is_busy));
    EXPECT_EQ(message_of(outcome.error()), "fatal");
    EXPECT_EQ(calls, 2);
  });
}

TEST(Retry, ATimeoutAroundItNamesTheLastError) {
  const auto refuse = [] { throw std::runtime_error("connection refused"); };
  const std::string type = testing_support::name_of_type<std::runtime_error>("std::runtime_error");
  EXPECT_THAT([&] { run_test(with_timeout(250ms, retry({.attempts = 99}, refuse))); },
              testing::ThrowsMessage<Timeout>(testing::HasSubstr(
                  "the next attempt of a retry (after " + type + ": connection refused)")));
}

TEST(Retry, ARejectedValueIsGoneBeforeTheWaitInAnySchedule) {
  explore({.schedules = 50, .has_failed = testing::Test::HasFailure},
          [](TestScope& test) -> Task<> {
            const auto lease = std::make_shared<int>();
            const Job caller = test.launch(retry(
                {.jitter = 0}, [&lease] { return std::shared_ptr(lease); },
                [](const std::shared_ptr<int>& /*value*/) { return true; }));
            test.may_cancel(caller);
            co_await delay(50ms);
            EXPECT_EQ(lease.use_count(), 1);
            co_await caller.join();
          });
}

}  // namespace
