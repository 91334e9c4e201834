#include <optional>

#include <galpi/job/await_all.hpp>
#include <galpi/job/owned_scope.hpp>
#include <galpi/job/try_finally.hpp>
#include <galpi/select/job_clauses.hpp>
#include <galpi/select/select.hpp>

#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

// Long enough for an idle test to look at who waits.
void work_a_while() { std::this_thread::sleep_for(30ms); }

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
  EXPECT_THAT(report, HasSubstr("suppressed: " + described("background")));
}

TEST(RunTest, OneThatNeverRestsRunsOutOfRealTime) {
  const auto spin = []() -> Task<> {
    for (;;) co_await delay(1s);
  };
  EXPECT_THAT(thrown_by([&] { run_test({.timeout = 20ms}, spin); }),
              HasSubstr("did not finish in 20 ms of real time"));
}

TEST(RunTest, WaitsForAThreadThatItCannotSeeIfItIsToldTo) {
  const CompletableDeferred<> done;
  const std::jthread other([&] { work_a_while(), done.complete(); });
  EXPECT_NO_THROW(run_test({.patience = 1h}, done.await()));
}

TEST(RunTest, WaitsForJobsOnRealDispatchersOutsideItsTree) {
  EXPECT_NO_THROW(run_test([]() -> Task<> {
    CoroutineScope outside(dispatchers::io());
    co_await outside.launch(work_a_while).join();
    co_await await_all(outside.async(work_a_while));
    run_blocking(dispatchers::io(), work_a_while);
    outside.launch(CoroutineStart::atomic, work_a_while);
  }));
}

TEST(RunTest, WaitsForACoroutineOutsideItThatItDoesNotJoin) {
  const ThreadPool pool(1);
  for (const Dispatcher& real : {dispatchers::io(), pool.dispatcher(), dispatchers::unconfined()}) {
    CoroutineScope service(real);
    const CompletableDeferred<> asked;
    const CompletableDeferred<int> answer;
    service.launch([&]() -> Task<> {
      co_await asked.await();
      co_await delay(30ms);
      work_a_while();
      answer.complete(7);
    });
    int got = 0;
    run_test([&]() -> Task<> {
      asked.complete();
      got = co_await answer.await();
    });
    EXPECT_EQ(got, 7);
    service.close().join_blocking();
  }
}

TEST(RunTest, IdleScopesAndWhatIsBeneathItDoNotHideThatItIsStuck) {
  CoroutineScope idle(dispatchers::io());
  idle.launch(CoroutineStart::lazy, [] {});
  const auto get_stuck = [] { return thrown_by([] { run_test(await_cancellation()); }); };
  const auto inside_a_scope = [&] { return with_context(dispatchers::io(), get_stuck); };
  EXPECT_THAT(get_stuck(), HasSubstr("can never finish"));
  EXPECT_THAT(run_blocking(inside_a_scope), HasSubstr("can never finish"));
}

TEST(RunTest, WaitsForASelectOfAJobOnARealDispatcher) {
  EXPECT_NO_THROW(run_test([]() -> Task<> {
    CoroutineScope outside(dispatchers::io());
    const CompletableDeferred<> never;
    co_await select(on_join(never, [] {}), on_join(outside.launch(work_a_while), [] {}));
  }));
}

TEST(RunTest, OneWhoseSelectHasOnlyJobsOfItsOwnIsStuck) {
  const auto body = [](TestScope& test) {
    return select(on_join(test.launch(await_cancellation()), [] {}));
  };
  EXPECT_THAT(thrown_by([&] { run_test(body); }), HasSubstr("can never finish"));
}

TEST(RunTest, WaitsWhileAnotherThreadCompletesAScopeThatItOwns) {
  EXPECT_NO_THROW(run_test([](TestScope& test) -> Task<> {
    const CompletableDeferred<> told;
    CoroutineScope owned(test.dispatcher());
    owned.job().invoke_on_completion([told](const Result<>&) { work_a_while(), told.complete(); });
    owned.launch(dispatchers::io(), CoroutineStart::atomic, work_a_while);
    owned.cancel();
    co_await told.await();
  }));
}

TEST(RunTest, WaitsForACallbackThatRunsAfterItsJobHasLeftTheTree) {
  EXPECT_NO_THROW(run_test([](TestScope& test) {
    const Job away = test.launch(dispatchers::io(), work_a_while);
    test.launch([away]() -> Task<> {
      const CompletableDeferred<> told;
      away.invoke_on_completion([told](const Result<>&) { work_a_while(), told.complete(); });
      co_await told.await();
    });
  }));
}

TEST(RunTest, MayBlockOnASelectWhileAPoolEndsItsJob) {
  const ThreadPool pool(1);
  const auto body = [&](TestScope& test) {
    CoroutineScope outside(pool.dispatcher());
    const CompletableDeferred<> go;
    const Job chooser = test.launch(select(on_join(outside.launch(go.await()), [] {})));
    test.run_current();
    go.complete();
    chooser.join_blocking();
  };
  for (int round = 0; round < stress_rounds(2000); ++round) ASSERT_NO_THROW(run_test(body));
}

TEST(RunTest, FollowsAnUnconfinedChildThatAPoolKeepsResuming) {
  const ThreadPool pool(1);
  const auto wait_again_and_again = [&](Scope& test) -> Task<> {
    CoroutineScope outside(pool.dispatcher());
    for (int round = 0; round < stress_rounds(50'000); ++round) {
      co_await outside.launch([] {}).join();
      co_await select(on_join(outside.launch([] {}), [] {}));
      const CompletableDeferred<> told;
      test.launch(pool.dispatcher(), [] {}).invoke_on_completion([told](const Result<>&) {
        told.complete();
      });
      co_await told.await();
    }
  };
  EXPECT_NO_THROW(run_test([&](TestScope& test) {
    test.launch(test.unconfined_dispatcher(), wait_again_and_again(test));
  }));
}

TEST(RunTest, WaitsWhileAnotherThreadCompletesItsJobs) {
  EXPECT_NO_THROW(run_test([](TestScope& test) -> Task<> {
    // The last child ends on the pool, and there the slow destructor runs, with no child left.
    test.launch([slow = std::make_unique<OnExit<void (*)()>>(work_a_while)](Scope& scope) {
      scope.launch(dispatchers::io(), work_a_while);
    });
    co_return;
  }));
}

TEST(RunTest, WaitsWhileAnotherThreadCompletesTheSiblingOfAChildThatDropsItsScope) {
  const auto body = [](TestScope& test) -> Task<> {
    const CompletableDeferred<> go;
    std::optional<CoroutineScope> owned(std::in_place, test.dispatcher());
    const Job sibling = owned->launch(dispatchers::io(), CoroutineStart::undispatched,
                                      try_finally(await_cancellation(), go.await()));
    const auto drop = [&] {
      owned->cancel();
      // Added this late, it runs once the sibling has left the tree.
      sibling.invoke_on_completion([](const Result<>&) { work_a_while(); });
      test.launch([go] { go.complete(); });  // So the destructor has to run the test's loop.
      owned.reset();
    };
    co_await owned->launch(drop).join();
  };
  EXPECT_NO_THROW(run_test(body));
}

TEST(RunTest, IsNeverTakenForStuckWhileWorkComesBackFromAPool) {
  const ThreadPool pool(2);
  const auto body = [&](TestScope& test) -> Task<> {
    test.background_scope().launch(pool.dispatcher(), await_cancellation());
    co_await test.background_scope().job().cancel_and_join();
    co_await with_context(pool.dispatcher(), yield());
    co_await coroutine_scope([&](Scope& scope) { scope.launch(pool.dispatcher(), yield()); });
    const Job away = test.launch(pool.dispatcher(), yield());
    test.launch(away.join());
  };
  for (int round = 0; round < stress_rounds(200); ++round) ASSERT_NO_THROW(run_test(body));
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
