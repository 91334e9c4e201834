#include <optional>

#include <galpi/job/owned_scope.hpp>
#include <galpi/job/when_all.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

TEST(UnconfinedTest, RunsInsideTheCallAndSharesTheClock) {
  EventLog log;
  run_test([&](TestScope& test) {
    const CompletableDeferred<> go;
    test.launch(test.unconfined_dispatcher(), [&log, &test, go]() -> Task<> {
      log.add("started");
      co_await go.await();
      log.add("resumed");
      co_await delay(1h);
      log.add(to_string(test.elapsed()));
    });
    log.add("launched");
    go.complete();
    log.add("completed");
  });
  EXPECT_EQ(log.events(), (Texts{"started", "launched", "resumed", "completed", "1 h"}));
}

TEST(UnconfinedTest, TheBodysLaunchesStartAtOnceAlsoAfterADelayOrAYield) {
  run_test({.unconfined = true}, [](TestScope& test) -> Task<> {
    EXPECT_TRUE(test.launch([] {}).is_completed());
    EXPECT_TRUE(test.background_scope().launch([] {}).is_completed());
    co_await delay(1s);
    EXPECT_TRUE(test.launch([] {}).is_completed());
    const Job queued = test.launch(test.dispatcher(), [] {});
    for (int turn = 0; turn < 100'000; ++turn) co_await yield();
    EXPECT_TRUE(test.launch([] {}).is_completed());
    EXPECT_FALSE(queued.is_completed());
  });
}

TEST(UnconfinedTest, ALaunchInsideALaunchWaitsUntilThatSuspends) {
  EventLog log;
  run_test({.unconfined = true}, [&](TestScope& test) {
    test.launch([&](Scope& scope) -> Task<> {
      scope.launch([&] { log.add("inner"); });
      log.add("outer");
      co_await yield();
      log.add("outer again");
    });
  });
  EXPECT_EQ(log.events(), (Texts{"outer", "inner", "outer again"}));
}

TEST(UnconfinedTest, WhenAllStartsItsChildrenInOrder) {
  EventLog log;
  const auto child = [&](const char* name) -> Task<> {
    log.add(name);
    co_await delay(1s);
  };
  run_test({.unconfined = true}, [&](TestScope& test) -> Task<> {
    co_await when_all(child("a"), child("b"), child("c"));
    EXPECT_EQ(test.elapsed(), 1s);
  });
  EXPECT_EQ(log.events(), (Texts{"a", "b", "c"}));
}

TEST(UnconfinedTest, ADestructorWaitsForACleanupInVirtualTime) {
  run_test({.unconfined = true}, [](TestScope& test) {
    const auto use_scope = [&] {
      CoroutineScope owned(test.unconfined_dispatcher());
      owned.launch(CoroutineStart::atomic, non_cancellable(delay(1h)));
    };
    use_scope();
    EXPECT_EQ(test.elapsed(), 1h);
    EXPECT_TRUE(test.launch(use_scope).is_completed());
    EXPECT_EQ(test.elapsed(), 2h);
  });
}

TEST(UnconfinedTest, OneThatCanNeverFinishSaysSo) {
  EXPECT_THAT(thrown_by([] { run_test({.unconfined = true}, await_cancellation()); }),
              HasSubstr("can never finish"));
}

TEST(UnconfinedTest, OneThatYieldsForEverRunsOutOfTime) {
  const auto spin = []() -> Task<> {
    for (;;) co_await yield();
  };
  EXPECT_THAT(thrown_by([&] { run_test({.timeout = 20ms, .unconfined = true}, spin); }),
              HasSubstr("did not finish"));
}

// A wait that cannot serve its job turns to the whole loop in the end, which lets strangers in.
TEST(UnconfinedTest, ABlockingCallServesItsDelaysByItself) {
  run_test([](TestScope& test) {
    const Job stranger = test.launch([] {});
    run_blocking(test.unconfined_dispatcher(), []() -> Task<> {
      co_await delay(1s);
      co_await when_all(delay(1s), delay(2s));
    });
    EXPECT_EQ(test.elapsed(), 3s);
    EXPECT_FALSE(stranger.is_completed());
  });
}

TEST(UnconfinedTest, ClosesWithItsTest) {
  std::optional<CoroutineScope> leaked;
  const auto tick = []() -> Task<> {
    for (;;) co_await delay(1s);
  };
  Job ticker;
  run_test([&](TestScope& test) {
    ticker = leaked.emplace(supervising, test.unconfined_dispatcher()).launch(tick);
  });
  EXPECT_EQ(ending_of(ticker), "cancelled");
  ASSERT_TRUE(leaked.has_value());
  EXPECT_EQ(ending_of(leaked->launch(CoroutineStart::undispatched, tick)), "cancelled");
}

}  // namespace
}  // namespace galpi
