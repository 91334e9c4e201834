// When run_test waits for other threads, and when it knows that none will bring work.

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include <galpi/job/await_all.hpp>
#include <galpi/job/owned_scope.hpp>
#include <galpi/job/run_within.hpp>
#include <galpi/job/try_finally.hpp>
#include <galpi/select/job_clauses.hpp>
#include <galpi/select/select.hpp>
#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

// Long enough for an idle test to look at who waits.
void work_a_while() { std::this_thread::sleep_for(30ms); }

std::string get_stuck() {
  return thrown_by([] { run_test(await_cancellation()); });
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

TEST(RunTest, WaitsForARealTimeoutAroundItsOwnCoroutines) {
  EXPECT_NO_THROW(run_test([](TestScope& test) -> Task<> {
    const auto in_scope = [&] { return with_context(test.dispatcher(), await_cancellation()); };
    const auto in_child = [&](Scope& scope) {
      scope.launch(test.dispatcher(), await_cancellation());
    };
    co_await with_context(dispatchers::io(), with_timeout_or_null(50ms, in_scope));
    co_await with_context(dispatchers::io(), with_timeout_or_null(50ms, in_child));
  }));
}

TEST(RunTest, WaitsForTheCoroutineThatHasLaunchedIt) {
  const CompletableDeferred<> ready;
  EXPECT_NO_THROW(run_blocking(dispatchers::cpu(), [&](Scope& scope) -> Task<> {
    scope.launch(dispatchers::io(), [&] { run_test(ready.await()); });
    co_await delay(100ms);
    ready.complete();
  }));
}

TEST(RunTest, FollowsWorkThatHopsFromScopeToScope) {
  constexpr std::size_t scope_count = 1000;
  const CompletableDeferred<> done;
  std::function<void(std::size_t)> hop;
  std::deque<CoroutineScope> scopes;
  while (scopes.size() < scope_count) scopes.emplace_back(dispatchers::cpu());
  hop = [&](std::size_t left) {
    if (left == 0) return static_cast<void>(done.complete());
    scopes[left * 377 % scope_count].launch([&hop, left] { hop(left - 1); });
  };
  EXPECT_NO_THROW(run_test([&] {
    hop(static_cast<std::size_t>(stress_rounds(200'000)));
    return done.await();
  }));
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

TEST(RunTest, OneThatRunsOutOfTimeListsTheOutsidersThatItWaitedFor) {
  CoroutineScope service(dispatchers::io() + CoroutineName("idle service"));
  service.launch(CoroutineStart::undispatched, await_cancellation());
  EXPECT_THAT(thrown_by([] { run_test({.timeout = 50ms}, await_cancellation()); }),
              testing::AllOf(HasSubstr("Outside the test"), HasSubstr("idle service")));
}

TEST(RunTest, IdleScopesAndJobsAroundItDoNotHideThatItIsStuck) {
  CoroutineScope idle(dispatchers::io());
  const Job lazy = idle.launch(CoroutineStart::lazy, [] {});
  const auto inside_a_scope = [] { return with_context(dispatchers::io(), get_stuck); };
  EXPECT_THAT(get_stuck(), HasSubstr("can never finish"));
  EXPECT_THAT(run_blocking(inside_a_scope), HasSubstr("can never finish"));
  std::string in_callback;
  lazy.invoke_on_completion([&](const Result<>&) { in_callback = get_stuck(); });
  lazy.cancel();
  lazy.join_blocking();
  EXPECT_THAT(in_callback, HasSubstr("can never finish"));
}

TEST(RunTest, AnOuterOrAnEarlierTestDoesNotHideThatItIsStuck) {
  std::optional<CoroutineScope> fixture;
  run_test([&](TestScope& test) {
    fixture.emplace(test.dispatcher()).launch(CoroutineStart::undispatched, await_cancellation());
    EXPECT_THAT(get_stuck(), HasSubstr("can never finish"));
  });
  EXPECT_THAT(get_stuck(), HasSubstr("can never finish"));
}

TEST(RunTest, OneThatWaitsWithinAnOuterScopeIsStuck) {
  const auto body = [](TestScope& test) {
    return coroutine_scope([&] { return run_within(test, {}, await_cancellation()); });
  };
  EXPECT_THAT(thrown_by([&] { run_test(body); }), HasSubstr("can never finish"));
}

}  // namespace
}  // namespace galpi
