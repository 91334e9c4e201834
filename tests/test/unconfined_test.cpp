#include <optional>
#include <thread>

#include <galpi/channel/channel.hpp>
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

TEST(UnconfinedTest, TheBodysCallsTakeEffectAtOnceWhoeverHasResumedIt) {
  run_test({.unconfined = true}, [](TestScope& test) -> Task<> {
    const auto check = [&test, thread = std::this_thread::get_id()](const char* after) {
      const CompletableDeferred<> go;
      const Job waiter = test.launch(CoroutineStart::undispatched, go.await());
      go.complete();
      EXPECT_TRUE(waiter.is_completed()) << after;
      EXPECT_TRUE(test.launch([] {}).is_completed()) << after;
      EXPECT_EQ(std::this_thread::get_id(), thread) << after;
    };
    const Channel<int> channel;
    const auto send_later = [&]() -> Task<> {
      co_await delay(1s);
      co_await channel.send(1);
    };
    const auto nest = [&](Scope& scope) { scope.launch(channel.receive()); };
    co_await test.launch(delay(1s)).join();
    check("join");
    co_await yield();
    check("yield");
    test.launch(send_later);
    co_await channel.receive();
    check("receive");
    test.launch(send_later);
    co_await coroutine_scope(channel.receive());
    check("a scope");
    test.launch(send_later);
    co_await coroutine_scope(nest);
    check("a scope's child");
    test.launch(send_later);
    co_await when_all(channel.receive(), yield());
    check("the first of when_all");
    test.launch(send_later);
    co_await when_all(yield(), channel.receive());
    check("the last of when_all");
    test.launch(send_later);
    co_await with_context(dispatchers::unconfined(), channel.receive());
    check("unconfined");
    co_await with_context(test.dispatcher(), yield());
    check("the test's dispatcher");
    co_await with_context(dispatchers::cpu(), yield());
    check("cpu");
  });
}

TEST(UnconfinedTest, TheClockNeverPassesOneThatWaitsForItsTurn) {
  run_test({.unconfined = true}, [](TestScope& test) {
    test.launch([&] {
      const Job at_once = test.launch([] {});
      test.run_current();
      EXPECT_TRUE(at_once.is_completed());
      const Job timed = test.launch(delay(1s));
      test.advance_time_by(2s);
      EXPECT_TRUE(timed.is_completed());
      test.launch(delay(1s));
      test.advance_until_idle();
      EXPECT_EQ(test.elapsed(), 3s);
    });
  });
}

TEST(UnconfinedTest, OneThatIsWokenWithTheBodyRunsWhenThatYieldsOrRunsTheClock) {
  run_test({.unconfined = true}, [](TestScope& test) -> Task<> {
    for (const bool yields : {true, false}) {
      const Job first = test.launch(delay(1s));
      const Job second = test.launch([first]() -> Task<> {
        co_await delay(1ms);
        co_await first.join();
      });
      co_await first.join();
      EXPECT_FALSE(second.is_completed());
      if (yields) {
        co_await yield();
      } else {
        test.run_current();
      }
      EXPECT_TRUE(second.is_completed());
    }
  });
}

}  // namespace
}  // namespace galpi
