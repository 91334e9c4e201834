#include <galpi/job/owned_scope.hpp>
#include <galpi/job/try_finally.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

TEST(RunTest, JumpsToTheNextTimerAndWaitsForTheChildren) {
  EventLog log;
  run_test({.context = CoroutineName("named")}, [&](TestScope& test) {
    EXPECT_EQ(test.context().get<CoroutineName>()->name(), "named");
    test.launch(test.dispatcher().limited_parallelism(1), [&]() -> Task<> {
      co_await delay(1000h);
      log.add(to_string(test.elapsed()));
    });
  });
  EXPECT_EQ(log.events(), Texts{"1000 h"});
}

TEST(RunTest, AdvancingLeavesWhatIsDueExactlyThenToRunCurrent) {
  run_test([](TestScope& test) {
    const Job early = test.launch(delay(1s));
    const Job exact = test.launch(delay(2s));
    test.advance_time_by(2s);
    EXPECT_TRUE(early.is_completed());
    EXPECT_FALSE(exact.is_completed());
    test.run_current();
    EXPECT_TRUE(exact.is_completed());
    test.advance_time_by(-1s);
    EXPECT_EQ(test.elapsed(), 2s);
  });
}

TEST(RunTest, OneInsideAnotherHasAClockOfItsOwn) {
  run_test([](TestScope& outer) -> Task<> {
    co_await delay(1s);
    run_test([](TestScope& inner) -> Task<> {
      co_await delay(1h);
      EXPECT_EQ(inner.elapsed(), 1h);
    });
    EXPECT_EQ(outer.elapsed(), 1s);
  });
}

TEST(RunTest, CancelsTheBackgroundAfterTheBody) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    test.background_scope().launch([&]() -> Task<> {
      const auto guard = log.on_exit("cancelled");
      for (;;) {
        co_await delay(2s);
        log.add("tick");
      }
    });
    co_await delay(5s);
  });
  EXPECT_EQ(log.events(), (Texts{"tick", "tick", "cancelled"}));
}

TEST(RunTest, ThrowsEveryErrorThatReachedNoHandler) {
  const auto body = [](TestScope& test) {
    test.background_scope().launch(fail_after(1s, "background"));
    return fail_after(2s, "body");
  };
  EXPECT_EQ(thrown_by([&] { run_test(body); }),
            described("body") + "\n  suppressed: " + described("background"));
  EXPECT_THROW(run_test(unwind()), Cancelled);
  EXPECT_THAT(thrown_by([] { run_test({.context = dispatchers::unconfined()}, yield()); }),
              names_misuse("its own dispatcher"));
}

TEST(RunTest, OneThatCanNeverFinishListsWhoWaitsAndUnwindsThem) {
  EventLog log;
  const std::string line = std::to_string(__LINE__ + 4);
  const auto body = [&](TestScope& test) -> Task<> {
    test.launch(CoroutineName("sleeper"), [&]() -> Task<> {
      const auto guard = log.on_exit("unwound");
      co_await await_cancellation();
    });
    test.launch(CoroutineStart::lazy, yield());
    co_await delay(3s);
    const Dispatcher view = test.dispatcher().limited_parallelism(1);
    co_await with_context(view, non_cancellable(CompletableDeferred<>().await()));
  };
  const std::string report = thrown_by([&] { run_test(body); });
  EXPECT_THAT(report, HasSubstr(name_of_type<TestStuck>("galpi::TestStuck") +
                                ": the test can never finish. At 3 s"));
  EXPECT_THAT(report, HasSubstr("coroutine \"sleeper\" on test, from " __FILE__));
  EXPECT_THAT(report, HasSubstr("waits for cancellation\n        at " __FILE__ ":" + line));
  EXPECT_THAT(report, HasSubstr("is lazy"));
  EXPECT_THAT(report, HasSubstr("waits for the job made at"));
  EXPECT_EQ(log.events(), Texts{"unwound"});
}

TEST(RunTest, OneThatIsStuckSaysSoBeforeItsOtherErrors) {
  const auto body = [](TestScope& test) {
    test.background_scope().launch(fail_after(1s, "background"));
    return await_cancellation();
  };
  const std::string report = thrown_by([&] { run_test(body); });
  EXPECT_THAT(report, ::testing::StartsWith(name_of_type<TestStuck>("galpi::TestStuck")));
  EXPECT_THAT(report, HasSubstr("had already failed with " + described("background")));
  EXPECT_THAT(report, HasSubstr("suppressed: " + described("background")));
}

TEST(RunTest, OneThatNeverRestsRunsOutOfRealTime) {
  const auto spin = []() -> Task<> {
    for (;;) co_await delay(1s);
  };
  EXPECT_THAT(thrown_by([&] { run_test({.timeout = 20ms}, spin); }),
              HasSubstr("did not finish in 20 ms of real time"));
}

TEST(RunTest, OneThatRunsOutOfTimeInItsBodyShowsItsCoroutinesAsTheyWere) {
  const auto poll = []() -> Task<> {
    for (;;) co_await delay(1s);
  };
  for (const bool is_owned : {true, false}) {
    const auto body = [&](TestScope& test) {
      CoroutineScope owned(test.dispatcher());
      Scope& scope = is_owned ? static_cast<Scope&>(owned) : test;
      scope.launch(CoroutineName("poller"), CoroutineStart::undispatched,
                   try_finally(poll, delay(1s)));
      test.advance_until_idle();
    };
    const std::string report =
        thrown_by([&] { run_test({.timeout = 20ms, .unconfined = true}, body); });
    EXPECT_THAT(report, HasSubstr("\"poller\""));
    EXPECT_THAT(report, ::testing::Not(HasSubstr("cancel")));
    EXPECT_THAT(report, ::testing::Not(HasSubstr("suppressed")));
  }
}

TEST(RunTest, OneWithOnlyChildrenLeftNamesTheBackgroundScope) {
  const auto poll = []() -> Task<> {
    for (;;) co_await delay(1s);
  };
  const auto leave_waiter = [](TestScope& test) { test.launch(await_cancellation()); };
  const auto leave_poller = [&](TestScope& test) {
    test.launch(CoroutineStart::undispatched, poll);
  };
  const auto names_it = ::testing::AllOf(HasSubstr(": the test's body has ended"),
                                         HasSubstr("belongs in background_scope()"));
  EXPECT_THAT(thrown_by([&] { run_test(leave_waiter); }), names_it);
  EXPECT_THAT(thrown_by([&] { run_test({.timeout = 20ms, .unconfined = true}, leave_poller); }),
              names_it);
  EXPECT_THAT(thrown_by([] { run_test(await_cancellation()); }),
              ::testing::Not(HasSubstr("background_scope()")));
}

}  // namespace
}  // namespace galpi
