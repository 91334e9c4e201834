#include <algorithm>
#include <limits>
#include <memory>
#include <random>

#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

namespace chrono = std::chrono;
using Seconds = chrono::duration<double>;

TEST(Duration, TakesAnyChronoDurationWithoutOverflow) {
  for (const Duration none : {Duration(0s), Duration(-1h), Duration(chrono::hours::min()),
                              Duration(Seconds(-std::numeric_limits<double>::infinity()))}) {
    EXPECT_TRUE(none.is_zero());
  }
  for (const Duration endless :
       {Duration(chrono::nanoseconds::max()), Duration(chrono::hours::max()),
        Duration(chrono::years(293)), Duration(Seconds::max()), Duration(Seconds(1e10)),
        Duration(chrono::duration<unsigned long long>(1ULL << 63U)),
        Duration(chrono::duration<long long, std::pico>::max())}) {
    EXPECT_TRUE(endless.is_forever());
  }
  EXPECT_EQ(Duration(chrono::years(292)).nanoseconds(), chrono::years(292));
  EXPECT_EQ(Duration(Seconds(1.5)).nanoseconds(), 1500ms);
  EXPECT_EQ(Duration(chrono::duration<int, std::pico>(1)).nanoseconds(), 1ns);
  EXPECT_EQ(Duration(chrono::duration<int, std::ratio<1, 3>>(1)).nanoseconds(), 333'333'334ns);
  EXPECT_TRUE(Duration(chrono::years(292)).after(Instant(chrono::years(1))) == Instant::max());
  EXPECT_THAT(thrown_by([] { return Duration(Seconds(std::numeric_limits<double>::quiet_NaN())); }),
              names_misuse("not a number"));
}

TEST(Duration, IsWrittenInTheLargestExactUnit) {
  EXPECT_EQ((Texts{to_string(0s), to_string(120min), to_string(1500ms), to_string(7ns),
                   to_string(Duration::forever())}),
            (Texts{"0 s", "2 h", "1500 ms", "7 ns", "for ever"}));
}

TEST(Delay, OfNothingNeitherSuspendsNorChecks) {
  bool went_on = false;
  const auto body = [&](Scope& scope) -> Task<> {
    scope.cancel();
    co_await delay(0s);
    co_await delay(chrono::hours::min());
    went_on = true;
  };
  EXPECT_THROW(run_blocking(body), Cancelled);
  EXPECT_TRUE(went_on);
}

TEST(Delay, EndsByDeadlineThenByAgeAndCanBeWithdrawnFromAnywhere) {
  std::vector<std::pair<int, int>> expected;
  std::vector<std::pair<int, int>> woken;
  run_test([&](TestScope& test) -> Task<> {
    std::mt19937 random(1);
    std::vector<Job> unwanted;
    for (int age = 0; age < 6000; ++age) {
      const int length = 1 + static_cast<int>(random() % 200);
      const Job job = test.launch([&, age, length]() -> Task<> {
        co_await delay(chrono::seconds(length));
        woken.emplace_back(test.elapsed() / 1s, age);
      });
      if (random() % 3 == 0) {
        unwanted.push_back(job);
      } else {
        expected.emplace_back(length, age);
      }
    }
    co_await yield();
    for (const Job& job : unwanted) job.cancel();
  });
  std::ranges::sort(expected);
  EXPECT_TRUE(woken == expected);
}

TEST(Delay, OnEveryRealClockAShortOneEndsWhileExtremeOnesWait) {
  const EventLoop loop;
  for (const Dispatcher& dispatcher :
       {loop.dispatcher(), dispatchers::cpu(), dispatchers::io(), dispatchers::unconfined()}) {
    run_blocking(dispatcher, [](Scope& scope) -> Task<> {
      for (const Duration length : {Duration(chrono::hours::max()), Duration(chrono::years(290)),
                                    Duration(chrono::nanoseconds::max() - 1ns)}) {
        scope.launch(CoroutineStart::undispatched, delay(length));
      }
      co_await delay(1ms);
      const bool in_time = co_await with_timeout_or_null(1ms, await_cancellation());
      EXPECT_FALSE(in_time);
      EXPECT_EQ(scope.job().children().size(), 3U);
      scope.job().cancel_children();
    });
  }
}

TEST(WithTimeout, GivesTheValueOrAnOrdinaryErrorAfterTheBodyHasEnded) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    const auto value = co_await with_timeout(2s, give_after(1s, std::make_unique<int>(1)));
    EXPECT_EQ(*value, 1);
    try {
      co_await with_timeout(1500ms, [&]() -> Task<> {
        const auto guard = log.on_exit("unwound");
        co_await await_cancellation();
      });
    } catch (const Timeout& timeout) {
      log.add(timeout.what());
    }
    EXPECT_TRUE(test.is_active());
    EXPECT_EQ(test.elapsed(), 2500ms);
  });
  EXPECT_THAT(log.events(),
              testing::ElementsAre("unwound", testing::StartsWith("timed out after 1500 ms")));
}

TEST(WithTimeout, SkipsTheBodyWithNoTimeAndNeverExpiresWithAllOfIt) {
  run_test([]() -> Task<> {
    for (const Duration limit : {Duration(0s), Duration(-1s)}) {
      const auto result = co_await outcome_of(with_timeout(limit, [] { ADD_FAILURE(); }));
      EXPECT_THROW(result.value(), Timeout);
    }
    const int value =
        co_await with_timeout(chrono::hours::max(), give_after(chrono::years(200), 1));
    EXPECT_EQ(value, 1);
  });
}

TEST(WithTimeoutOrNull, GivesEveryKindOfResultAndALateOne) {
  LiveCounter counter;
  int number = 0;
  run_test([&]() -> Task<> {
    const bool in_time = co_await with_timeout_or_null(2s, delay(1s));
    EXPECT_TRUE(in_time);
    const auto alias = co_await with_timeout_or_null(1s, [&]() -> int& { return number; });
    EXPECT_EQ(&alias->get(), &number);
    const auto nothing = co_await with_timeout_or_null(1s, [] { return std::optional<int>(); });
    EXPECT_TRUE(nothing && !*nothing);
    const auto late = co_await with_timeout_or_null(1s, [&]() -> Task<Tracked> {
      co_await non_cancellable(delay(2s));
      co_return Tracked(counter);
    });
    EXPECT_TRUE(late);
  });
  EXPECT_EQ(counter.live(), 0);
}

TEST(WithTimeoutOrNull, HidesNeitherAnInnerTimeoutNorAnErrorNorCancellation) {
  run_test([](TestScope& test) -> Task<> {
    const auto inner = co_await outcome_of(with_timeout_or_null(2s, with_timeout(1s, delay(1h))));
    EXPECT_THAT(ending_of(inner), testing::StartsWith("timed out after 1 s"));
    const auto failed = co_await outcome_of(with_timeout_or_null(1s, fail_when_cancelled("bad")));
    EXPECT_EQ(ending_of(failed), "bad");
    const Job job = test.launch(CoroutineStart::undispatched, with_timeout(1s, delay(1h)));
    co_await job.cancel_and_join();
    EXPECT_EQ(ending_of(job), "cancelled");
  });
}

}  // namespace
}  // namespace galpi
