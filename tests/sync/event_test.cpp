#include <atomic>
#include <memory>
#include <vector>

#include <galpi/test.hpp>

#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

TEST(Event, ASetAndThenAResetWakesThoseWhoWaitedAndNoOthers) {
  Event event;
  EventLog log;
  const auto await_event = [&](const char* name) -> Task<> {
    co_await event.wait();
    log.add(name);
  };
  run_test([&](TestScope& test) -> Task<> {
    test.launch(await_event("first"));
    const Job cancelled = test.launch(await_event("cancelled"));
    test.launch(await_event("second"));
    test.run_current();
    cancelled.cancel();
    test.launch(await_event("late"));
    event.set();
    EXPECT_TRUE(event.is_set());
    event.reset();
    EXPECT_FALSE(event.is_set());
    co_await delay(1s);
    log.add("set again");
    event.set();
    co_await await_event("at once");
  });
  EXPECT_EQ(log.events(), (Texts{"first", "second", "set again", "at once", "late"}));
}

TEST(Event, WorksInASelectAsALatchDoes) {
  Event event;
  Latch latch(1);
  const auto first = [&] {
    return select(on_wait(event, [] { return 'e'; }), on_wait(latch, [] { return 'l'; }),
                  on_timeout(1h, [] { return 't'; }));
  };
  std::string winners;
  run_test([&](TestScope& test) -> Task<> {
    winners += co_await first();
    test.launch([&] {
      event.set();
      event.reset();
      latch.count_down();
    });
    winners += co_await first();
    winners += co_await first();
  });
  EXPECT_EQ(winners, "tel");
}

TEST(Event, NamesMisuse) {
  const ErrorReports reports;
  Event event;
  {
    [[maybe_unused]] auto forgotten = event.wait();
  }
  EXPECT_THAT(reports.messages(), testing::ElementsAre(HasSubstr("was never awaited")));
  const auto destroy_while_awaited = [] {
    auto doomed = std::make_unique<Event>();
    CoroutineScope scope(dispatchers::unconfined());
    scope.launch(doomed->wait());
    doomed.reset();
  };
  die_in_a_new_process();
  EXPECT_DEATH(destroy_while_awaited(), "destroyed while it was waited for");
}

TEST(Latch, OpensAtZeroAndCountsACancelledArrival) {
  Latch latch(4);
  run_test([&](TestScope& test) -> Task<> {
    test.launch([&]() -> Task<> {
      co_await with_timeout_or_null(1s, latch.arrive_and_wait());
      latch.count_down(2);
      co_await delay(1s);
      EXPECT_FALSE(latch.try_wait());
      co_await latch.arrive_and_wait();
    });
    co_await latch.wait();
    EXPECT_EQ(test.elapsed(), 2s);
  });
  EXPECT_TRUE(latch.try_wait());
}

TEST(Latch, RefusesToGoBelowZeroOrUp) {
  EXPECT_THROW(Latch(-1), Misuse);
  EXPECT_TRUE(Latch(0).try_wait());
  Latch latch(1);
  EXPECT_THAT(thrown_by([&] { latch.count_down(2); }), names_misuse("at 1 cannot be counted down"));
  EXPECT_THROW(latch.count_down(-1), Misuse);
  EXPECT_THROW(run_blocking(latch.arrive_and_wait(2)), Misuse);
  latch.count_down();
  EXPECT_TRUE(latch.try_wait());
}

TEST(EventExplored, NoWakeUpIsLostBesideACancelledWaiter) {
  explore({.schedules = 200}, [](TestScope& test) -> Task<> {
    Event& go = test.make<Event>();
    Latch& done = test.make<Latch>(2);
    test.may_cancel(test.launch(go.wait()));
    test.may_cancel(test.launch(select(on_wait(go, [] {}), on_wait(done, [] {}))));
    test.launch([&]() -> Task<> {
      co_await go.wait();
      co_await done.arrive_and_wait();
    });
    test.launch(select(on_wait(go, [&] { done.count_down(); })));
    test.launch([&] { go.set(); });
    co_await done.wait();
    EXPECT_TRUE(go.is_set());
  });
}

TEST(EventStress, AWokenWaiterSeesTheWritesAndMayDestroyIt) {
  const int rounds = stress_rounds(500);
  int seen = 0;
  run_blocking([&](Scope& scope) -> Task<> {
    for (int round = 0; round < rounds; ++round) {
      auto latch = std::make_unique<Latch>(2);
      int written[2] = {};
      for (int& each : written) {
        scope.launch(dispatchers::cpu(), [&each, target = latch.get()] {
          each = 1;
          target->count_down();
        });
      }
      const Job cancelled = scope.launch(dispatchers::cpu(), latch->wait());
      co_await cancelled.cancel_and_join();
      if (round % 2 == 0) {
        co_await latch->wait();
      } else {
        co_await select(on_wait(*latch, [] {}));
      }
      latch.reset();
      seen += written[0] + written[1];
    }
  });
  EXPECT_EQ(seen, 2 * rounds);
}

}  // namespace
}  // namespace galpi
