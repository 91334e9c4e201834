#include <atomic>
#include <chrono>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <galpi/galpi.hpp>
#include <galpi/test.hpp>

#include "support/stress.hpp"

namespace galpi {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Launches callers of one limiter, and notes when each is served.
struct LimitedCallers {
  LimitedCallers(TestScope& scope, const RateLimit& limit) : test(scope), limiter(limit) {}

  Job launch(std::string name, std::size_t tokens = 1) {
    return test.launch([this, name, tokens]() -> Task<> {
      co_await limiter.acquire(tokens);
      served.push_back(name + " at " + std::to_string(test.elapsed() / 1ms));
    });
  }

  TestScope& test;
  RateLimiter limiter;
  std::vector<std::string> served;
};

TEST(RateLimiter, GivesTheBurstAtOnceAndThenKeepsTheRate) {
  run_test([](TestScope& test) {
    LimitedCallers callers(test, {.rate = 10, .burst = 2});
    test.advance_time_by(1s);  // Idle time adds nothing to a full bucket.
    for (const char* name : {"a", "b", "c", "d"}) callers.launch(name);
    test.advance_until_idle();
    EXPECT_THAT(callers.served, ElementsAre("a at 1000", "b at 1000", "c at 1100", "d at 1200"));
  });
}

TEST(RateLimiter, NobodyOvertakesALargeRequest) {
  run_test([](TestScope& test) -> Task<> {
    LimitedCallers callers(test, {.rate = 10, .burst = 5});
    callers.launch("a", 4);
    callers.launch("b", 5);
    const Job last = callers.launch("c");
    co_await delay(250ms);
    const bool has_overtaken = co_await callers.limiter.try_acquire();
    EXPECT_FALSE(has_overtaken);
    callers.launch("nothing", 0);
    co_await last.join();
    EXPECT_THAT(callers.served, ElementsAre("a at 0", "nothing at 250", "b at 400", "c at 500"));
  });
}

TEST(RateLimiter, ThoseBehindACancelledWaiterMoveUp) {
  run_test([](TestScope& test) {
    LimitedCallers callers(test, {.rate = 10, .burst = 5});
    callers.launch("a", 5);
    const Job first = callers.launch("b", 5);
    callers.launch("c");
    const Job middle = callers.launch("d");
    callers.launch("e");
    callers.launch("f");
    test.advance_time_by(250ms);
    middle.cancel();
    first.cancel();
    test.advance_until_idle();
    EXPECT_THAT(callers.served, ElementsAre("a at 0", "c at 250", "e at 250", "f at 300"));
  });
}

TEST(RateLimiter, TryAcquireRefusesAndTakesNothing) {
  run_test([]() -> Task<> {
    RateLimiter limiter({.rate = 1, .per = 1min, .burst = 3});
    std::vector<bool> answers;
    for (const std::size_t tokens : {2U, 2U, 1U, 1U}) {
      const bool answer = co_await limiter.try_acquire(tokens);
      answers.push_back(answer);
    }
    EXPECT_THAT(answers, ElementsAre(true, false, true, false));
    co_await delay(1min);
    const bool has_refilled = co_await limiter.try_acquire();
    EXPECT_TRUE(has_refilled);
  });
}

TEST(RateLimiter, DoesNotDriftOverAMillionAcquisitions) {
  run_test({.timeout = Duration::forever()}, [](TestScope& test) -> Task<> {
    // A token takes 3/97 of a nanosecond, which no clock can show.
    RateLimiter limiter({.rate = 97, .per = 3ns, .burst = 40});
    for (int count = 0; count < 40 + 97 * 10'310; ++count) co_await limiter.acquire();
    EXPECT_EQ(test.elapsed(), 10'310 * 3ns);
  });
}

TEST(RateLimiter, LosesNoFractionWithABurstOfOne) {
  run_test([](TestScope& test) -> Task<> {
    RateLimiter limiter({.rate = 3});
    for (int count = 0; count <= 3000; ++count) co_await limiter.acquire();
    EXPECT_EQ(test.elapsed(), 1000s);
  });
}

TEST(RateLimiter, ByDefaultACallerThatComesLateStillReachesAHighRate) {
  run_test([](TestScope& test) -> Task<> {
    RateLimiter limiter({.rate = 20'000});
    for (int count = 0; count < 20'000; ++count) {
      co_await limiter.acquire();
      if (count % 100 == 0) co_await delay(2ms);
    }
    EXPECT_THAT(test.elapsed(), testing::AllOf(testing::Ge(990ms), testing::Le(1s)));
  });
}

TEST(RateLimiter, ACenturyAtAHighRateDoesNotOverflow) {
  run_test([](TestScope& test) -> Task<> {
    RateLimiter limiter({.rate = 1'000'000'007, .burst = 1'000'000'007});
    co_await limiter.acquire(1'000'000'007);
    co_await delay(std::chrono::years(100));
    co_await limiter.acquire(1'000'000'007);
    co_await limiter.acquire(1'000'000'007);
    EXPECT_EQ(test.elapsed(), std::chrono::years(100) + 1s);
  });
}

TEST(RateLimiter, KeepsARateThatHasAFraction) {
  for (const double rate : {0.5, 2.5, 1.0 / 3}) {
    run_test([&](TestScope& test) -> Task<> {
      RateLimiter limiter({.rate = rate});
      for (int token = 0; token <= 100; ++token) co_await limiter.acquire();
      EXPECT_NEAR(std::chrono::duration<double>(test.elapsed()).count(), 100 / rate, 1e-6);
    });
  }
}

TEST(RateLimiter, NamesNonsense) {
  const auto expect_refusal = [](const RateLimit& limit, const char* text) {
    EXPECT_THAT([&] { const RateLimiter limiter(limit); }, ThrowsMessage<Misuse>(HasSubstr(text)));
  };
  expect_refusal({}, "a rate above 0");
  expect_refusal({.rate = -1}, "a rate above 0");
  expect_refusal({.rate = std::numeric_limits<double>::quiet_NaN()}, "a rate above 0");
  expect_refusal({.rate = std::numeric_limits<double>::infinity()}, "at most 2^53");
  expect_refusal({.rate = 1e-30}, "neither zero nor for ever");
  expect_refusal({.rate = static_cast<std::uint64_t>(-1)}, "a rate above 0");
  expect_refusal({.rate = 1, .per = -1s}, "neither zero nor for ever");
  expect_refusal({.rate = 1, .per = Duration::forever()}, "neither zero nor for ever");
  expect_refusal({.rate = 1, .burst = 0}, "a burst of at least 1");
  expect_refusal({.rate = 1, .per = 24h, .burst = 1'000'000'000}, "cannot count");

  RateLimiter limiter({.rate = 1, .burst = 2});
  const auto too_many = ThrowsMessage<Misuse>(HasSubstr("a burst of 2 can never give 3"));
  EXPECT_THAT([&] { run_test(limiter.acquire(3)); }, too_many);
  EXPECT_THAT([&] { run_test(limiter.try_acquire(3)); }, too_many);
}

TEST(RateLimiter, ShowsInADump) {
  run_test([](TestScope& test) {
    LimitedCallers callers(test, {.rate = 5});
    for (const char* name : {"a", "b", "c"}) callers.launch(name);
    test.run_current();
    EXPECT_THAT(dump_coroutines(), HasSubstr("its turn at a rate limiter of 5 per 1 s"));
    test.advance_until_idle();
  });
}

TEST(RateLimiter, TakesATokenForEachServedCallerInEverySchedule) {
  explore({.schedules = 300, .has_failed = testing::Test::HasFailure},
          [](TestScope& test) -> Task<> {
            RateLimiter limiter({.rate = 1, .burst = 4});
            co_await limiter.acquire(4);
            std::size_t taken = 0;
            co_await coroutine_scope([&](Scope& scope) {
              for (const std::size_t tokens : {2U, 1U, 1U}) {
                test.may_cancel(scope.launch([&, tokens]() -> Task<> {
                  co_await limiter.acquire(tokens);
                  taken += tokens;
                  EXPECT_GE(test.elapsed(), taken * 1s);
                }));
              }
            });
            co_await limiter.acquire(4);
            EXPECT_EQ(test.elapsed(), (taken + 4) * 1s);
          });
}

TEST(RateLimiter, ThreadsShareExactlyTheTokensThatThereAre) {
  const int rounds = testing_support::stress_rounds(200);
  RateLimiter scarce({.rate = 1, .per = 24h, .burst = 100});
  RateLimiter fast({.rate = 20'000, .burst = 4});
  std::atomic<int> granted = 0;
  run_blocking(with_context(dispatchers::cpu(), [&](Scope& scope) {
    for (int caller = 0; caller < 8; ++caller) {
      scope.launch([&]() -> Task<> {
        for (int round = 0; round < rounds; ++round) {
          (void)co_await with_timeout_or_null(round % 4 * 100us, fast.acquire(3));
          co_await fast.acquire();
          const bool is_granted = co_await scarce.try_acquire();
          granted += is_granted ? 1 : 0;
        }
      });
    }
  }));
  EXPECT_EQ(granted, 100);
}

}  // namespace
}  // namespace galpi
