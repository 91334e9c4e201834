// A scope that is a child of one of its caller's ancestors.

#include <gmock/gmock.h>

#include <chrono>

#include <galpi/galpi.hpp>
#include <galpi/test.hpp>

#include "support/event_log.hpp"

namespace galpi {
namespace {

using namespace std::chrono_literals;
using namespace testing_support;
using testing::ElementsAre;

Task<> sleep_and_log(EventLog& log) {
  const auto guard = log.on_exit("left");
  co_await delay(10ms);
  log.add("slept");
}

TEST(RunWithin, IsNotCancelledWithTheScopesInBetween) {
  EventLog log;
  run_test([&](Scope& outer) -> Task<> {
    const auto inner = [&](Scope& between) -> Task<> {
      between.cancel();
      co_await run_within(outer, {}, sleep_and_log(log));
      log.add("carried on");
    };
    const Result<> outcome = co_await outcome_of(coroutine_scope(inner));
    EXPECT_TRUE(outcome.is_cancelled());
  });
  EXPECT_THAT(log.events(), ElementsAre("slept", "left", "carried on"));
}

TEST(RunWithin, IsCancelledWithTheOuterScopeEvenInsideNonCancellable) {
  EventLog log;
  run_test([&]() -> Task<> {
    const auto body = [&](Scope& outer) {
      return non_cancellable(run_within(outer, {}, sleep_and_log(log)));
    };
    const bool is_in_time = co_await with_timeout_or_null(5ms, body);
    EXPECT_FALSE(is_in_time);
  });
  EXPECT_THAT(log.events(), ElementsAre("left"));
}

TEST(RunWithin, RefusesAScopeThatDoesNotAwaitTheCaller) {
  EventLog log;
  const auto from_a_child = [&](Scope& outer) {
    outer.launch(run_within(outer, {}, sleep_and_log(log)));
  };
  EXPECT_THROW(run_test(from_a_child), Misuse);
  EXPECT_THAT(log.events(), testing::IsEmpty());
}

}  // namespace
}  // namespace galpi
