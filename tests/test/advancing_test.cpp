#include <galpi/job/owned_scope.hpp>
#include <galpi/test/explore.hpp>
#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

Task<> tick_for_ever(Duration period, int& ticks) {
  for (;; ++ticks) co_await delay(period);
}

TEST(RunCurrent, LeavesWhatFallsDueAfterACoroutineHasAdvancedTheClock) {
  run_test([](TestScope& test) {
    Job sleeper;
    test.launch([&] {
      sleeper = test.launch(delay(1s));
      test.advance_time_by(1s);
    });
    test.run_current();
    EXPECT_FALSE(sleeper.is_completed());
    test.run_current();
    EXPECT_TRUE(sleeper.is_completed());
  });
}

TEST(AdvanceUntilIdle, RunsAllWorkOnTheClockAndLeavesWhatWaitsForOtherThings) {
  run_test([](TestScope& test) {
    CoroutineScope outside(test.dispatcher().limited_parallelism(1));
    const Job sleeper = outside.launch(delay(2h));
    const Job limited = test.launch(with_timeout_or_null(3h, await_cancellation()));
    const Job waiter = outside.launch(await_cancellation());
    test.advance_until_idle();
    EXPECT_TRUE(sleeper.is_completed());
    EXPECT_TRUE(limited.is_completed());
    EXPECT_TRUE(waiter.is_active());
    EXPECT_EQ(test.elapsed(), 3h);
  });
}

TEST(AdvanceUntilIdle, RunsTheBackgroundOnlyAlongWithOtherWork) {
  int ticks = 0;
  run_test([&](TestScope& test) {
    Scope& background = test.background_scope();
    const Job queued = background.launch([] {});
    background.launch(test.unconfined_dispatcher(), tick_for_ever(2s, ticks));
    background.launch(with_timeout_or_null(1h, await_cancellation()));
    test.advance_until_idle();
    EXPECT_FALSE(queued.is_completed());
    test.launch(delay(5s));
    test.advance_until_idle();
    EXPECT_TRUE(queued.is_completed());
    EXPECT_EQ(ticks, 2);
    EXPECT_EQ(test.elapsed(), 5s);
  });
}

TEST(AdvanceUntilIdle, ForgetsACancelledDelay) {
  run_test([](TestScope& test) {
    const Job sleeper = test.launch(delay(1h));
    test.run_current();
    sleeper.cancel();
    test.advance_until_idle();
    EXPECT_TRUE(sleeper.is_completed());
    EXPECT_EQ(test.elapsed(), 0s);
  });
}

TEST(AdvanceUntilIdle, RunsOutOfRealTimeIfTheWorkNeverEnds) {
  int ticks = 0;
  const auto body = [&](TestScope& test) {
    test.launch(tick_for_ever(1s, ticks));
    test.advance_until_idle();
  };
  EXPECT_THROW(run_test({.timeout = 20ms}, body), TestStuck);
}

TEST(AdvanceUntilIdle, MovesTheClockOfAnImmediateMain) {
  run_test({.virtual_dispatchers = true}, [](TestScope& test) {
    const Job job = test.launch(dispatchers::main().immediate(), [&](Scope& scope) -> Task<> {
      co_await delay(1h);
      EXPECT_TRUE(scope.launch([] {}).is_completed());
    });
    EXPECT_TRUE(test.launch(dispatchers::main().immediate(), [] {}).is_completed());
    test.advance_until_idle();
    EXPECT_TRUE(job.is_completed());
    EXPECT_EQ(test.elapsed(), 1h);
  });
}

TEST(AdvanceUntilIdle, TellsOneTimerFromManyInTheBackground) {
  run_test([](TestScope& test) {
    for (int i = 0; i < 20'000; ++i) {
      test.background_scope().launch([]() -> Task<> {
        for (;;) co_await delay(1s);
      });
    }
    const Job withdrawn = test.background_scope().launch(delay(1h));
    test.launch(delay(4500ms));
    test.run_current();
    withdrawn.cancel();
    test.advance_until_idle();
    EXPECT_EQ(test.elapsed(), 4500ms);
  });
}

TEST(AdvanceUntilIdle, WorksInEverySchedule) {
  explore({.schedules = 20, .inject_cancellation = false}, [](TestScope& test) {
    test.background_scope().launch(delay(1h));
    const Job first = test.launch(dispatchers::cpu(), delay(1s));
    const Job second = test.launch(test.unconfined_dispatcher(), delay(1s));
    test.advance_until_idle();
    EXPECT_TRUE(first.is_completed() && second.is_completed());
    EXPECT_EQ(test.elapsed(), 1s);
  });
}

}  // namespace
}  // namespace galpi
