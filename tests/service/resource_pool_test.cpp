#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

#include <galpi/galpi.hpp>
#include <galpi/test.hpp>

#include "numbered_resources.hpp"
#include "support/error_reports.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

using namespace numbered_resources;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing_support::message_of;

TEST(ResourcePool, MakesLazilyUpToItsCapacityAndServesInOrder) {
  Factory factory{.limit = 2, .time_to_make = 5ms};
  Pool pool({.capacity = 2}, factory.maker());
  EXPECT_EQ(factory.made, 0);
  std::vector<std::string> events;
  run_test([&](TestScope& test) {
    for (const std::string name : {"a", "b", "c", "d", "e"}) {
      test.launch([&, name]() -> Task<> {
        const auto lease = co_await pool.acquire();
        events.push_back(name + std::to_string(lease->number) + " at " +
                         std::to_string(test.elapsed() / 1ms));
        co_await delay(10ms);
      });
    }
    test.run_current();
    EXPECT_EQ(pool.status(), (PoolStatus{.in_use = 2, .waiting = 3}));
    EXPECT_THAT(dump_coroutines(), HasSubstr("a resource from a pool of 2"));
  });
  EXPECT_THAT(events, ElementsAre("a1 at 5", "b2 at 5", "c2 at 15", "d1 at 15", "e1 at 25"));
  EXPECT_EQ(pool.status(), PoolStatus{.idle = 2});
}

TEST(ResourcePool, AMakeThatFailsOrIsCancelledLosesNoPlace) {
  run_test([]() -> Task<> {
    Factory factory{.time_to_make = 5ms, .fails = true};
    Pool pool({.capacity = 1}, factory.maker());
    const auto failed = co_await outcome_of(pool.acquire());
    EXPECT_EQ(message_of(failed.error()), "refused");
    factory.fails = false;
    const auto late = co_await with_timeout_or_null(1ms, pool.acquire());
    EXPECT_FALSE(late);
    const int number = co_await number_of_next(pool);
    EXPECT_EQ(number, 3);
  });
}

TEST(ResourcePool, RetiresThoseThatFailTheirCheckOrAreDiscarded) {
  run_test([]() -> Task<> {
    Factory factory;
    int checks = 0;
    Pool pool({.capacity = 1}, factory.maker(), [&](const Resource& resource) {
      ++checks;
      return !resource.is_broken;
    });
    auto lease = co_await pool.acquire();
    lease.release();
    lease = co_await pool.acquire();
    EXPECT_EQ(lease->number, 1);
    lease->is_broken = true;
    lease = {};
    lease = co_await pool.acquire();
    EXPECT_EQ((*lease).number, 2);
    lease.discard();
    EXPECT_EQ(factory.alive, 0);
    EXPECT_THAT([&] { return lease->number; }, ThrowsMessage<Misuse>(HasSubstr("holds nothing")));
    EXPECT_EQ(checks, 2);
    EXPECT_EQ(pool.status(), PoolStatus{});
  });
}

TEST(ResourcePool, ACheckThatThrowsOrIsCancelledRetires) {
  run_test([]() -> Task<> {
    Factory factory;
    Pool pool({.capacity = 1}, factory.maker(), [](Resource&) -> Task<> {
      co_await delay(5ms);
      throw std::runtime_error("no answer");
    });
    co_await number_of_next(pool);
    const int second = co_await number_of_next(pool);
    EXPECT_EQ(second, 2);
    (void)co_await with_timeout_or_null(1ms, pool.acquire());
    EXPECT_EQ(pool.status(), PoolStatus{});
    co_await number_of_next(pool);
    factory.fails = true;
    const auto failed = co_await outcome_of(pool.acquire());
    EXPECT_THAT(describe_error(failed.error()),
                testing::AllOf(HasSubstr("refused"), HasSubstr("no answer")));
  });
}

// There is room for 800 requests a second, and 400 come. Queries stall once, in the first second.
TEST(ResourcePool, RecoversFromABacklogOfRequestsThatTimeOut) {
  Factory factory{.limit = 4, .time_to_make = 20ms};
  Pool pool({.capacity = 4}, factory.maker());
  std::vector<int> served(2);
  const auto query = [&](std::size_t request) -> Task<> {
    const auto lease = co_await pool.acquire();
    co_await delay(request >= 100 && request < 160 ? 150ms : 5ms);
    ++served[request / 400];
  };
  run_test([&](TestScope& test) -> Task<> {
    for (std::size_t request = 0; request < 800; ++request) {
      test.launch(with_timeout_or_null(100ms, query(request)));
      co_await delay(2500us);
    }
  });
  EXPECT_GT(served[0], 250);
  EXPECT_EQ(served[1], 400);
}

TEST(ResourcePool, KeepsTheOrderOfALongQueueInWhichNobodyTimesOut) {
  Factory factory;
  Pool pool({.capacity = 1}, factory.maker());
  int next = 0;
  const auto query = [&](int request) -> Task<> {
    const auto lease = co_await pool.acquire();
    EXPECT_EQ(request, next++);
    co_await delay(10ms);
  };
  run_test([&](TestScope& test) -> Task<> {
    for (int request = 0; request < 200; ++request) {
      test.launch(with_timeout(1s, query(request)));
      if (request >= 80) co_await delay(10ms);
    }
  });
  EXPECT_EQ(next, 200);
}

TEST(ResourcePool, RetiresThoseIdleTooLongWithoutBeingAsked) {
  run_test([]() -> Task<> {
    Factory factory{.limit = 2};
    Pool pool({.capacity = 2, .max_idle = 10s}, factory.maker());
    {
      const auto first = co_await pool.acquire();
      const auto second = co_await pool.acquire();
    }
    std::vector<int> alive;
    for (int round = 0; round < 3; ++round) {
      co_await delay(6s);
      alive.push_back(factory.alive);
      const int number = co_await number_of_next(pool);
      EXPECT_EQ(number, 1);
    }
    EXPECT_THAT(alive, ElementsAre(2, 1, 1));
    co_await delay(11s);
    EXPECT_EQ(factory.alive, 0);
    EXPECT_THAT(dump_coroutines(), testing::Not(HasSubstr("expiry")));
    co_await number_of_next(pool);
    co_await delay(11s);
    EXPECT_EQ(factory.alive, 0);
  });
}

TEST(ResourcePool, RetiresThoseTooOldButNeverWhileLent) {
  run_test([]() -> Task<> {
    Factory factory;
    Pool pool({.capacity = 1, .max_age = 10s}, factory.maker());
    auto lease = co_await pool.acquire();
    co_await delay(1min);
    EXPECT_EQ(factory.alive, 1);
    lease.release();
    EXPECT_EQ(factory.alive, 0);
    lease = co_await pool.acquire();
    co_await delay(8s);
    lease.release();
    co_await delay(1s);
    EXPECT_EQ(factory.alive, 1);
    co_await delay(2s);
    EXPECT_EQ(factory.alive, 0);
  });
}

TEST(ResourcePool, ExpiryOutlivesTheDispatcherThatBeganIt) {
  Factory factory;
  Pool pool({.capacity = 1, .max_idle = 1h}, factory.maker());
  auto lease = run_blocking(pool.acquire());
  lease.release();
  EXPECT_EQ(run_blocking(number_of_next(pool)), 1);
  run_test([&]() -> Task<> {
    (co_await pool.acquire()).discard();
    co_await number_of_next(pool);
    co_await delay(2h);
    EXPECT_EQ(factory.alive, 0);
    lease = co_await pool.acquire();
  });
  lease.release();
}

TEST(ResourcePool, ClosingRefusesWaitersAndRetiresAll) {
  run_test([](TestScope& test) -> Task<> {
    Factory factory;
    Pool pool({.capacity = 1}, factory.maker());
    auto lease = co_await pool.acquire();
    const auto waiter = test.async(outcome_of(number_of_next(pool)));
    co_await delay(1ms);
    pool.close();
    const auto refused = co_await waiter.await();
    EXPECT_THAT([&] { refused.value(); },
                ThrowsMessage<Abandoned>(HasSubstr("closed (awaited at ")));
    EXPECT_EQ(factory.alive, 1);
    lease.release();
    EXPECT_EQ(factory.alive, 0);
    const auto later = co_await outcome_of(pool.acquire());
    EXPECT_THROW((void)later.value(), Abandoned);
    EXPECT_EQ(pool.status(), PoolStatus{});
  });
}

TEST(ResourcePool, LeasesAndBorrowersMayOutliveIt) {
  run_test([](TestScope& test) -> Task<> {
    Factory factory{.limit = 2, .time_to_make = 5ms};
    std::optional<Pool> pool;
    pool.emplace(PoolLimits{.capacity = 2, .max_idle = 1s}, factory.maker());
    auto lease = co_await pool->acquire();
    const auto making = test.async(outcome_of(pool->acquire()));
    const auto waiting = test.async(outcome_of(pool->acquire()));
    co_await delay(1ms);
    pool.reset();
    co_await making.join();
    EXPECT_THROW((void)making.take_completed().value(), Abandoned);
    EXPECT_THROW((void)waiting.take_completed().value(), Abandoned);
    EXPECT_EQ(lease->number, 1);
    lease.release();
    EXPECT_EQ(factory.alive, 0);
  });
}

// A cancellation reaches siblings one by one, and the first closes the pool as it hears of it.
TEST(ResourcePool, AWaiterThatIsAboutToBeCancelledIsNotAbandoned) {
  Factory factory;
  Pool pool({.capacity = 1}, factory.maker());
  const auto lease = run_blocking(pool.acquire());
  const ThreadPool threads(1);
  CoroutineScope scope(threads.dispatcher());
  const Job owner = scope.launch(await_cancellation());
  const auto waiter = scope.async(number_of_next(pool));
  while (pool.status().waiting == 0) std::this_thread::yield();
  const DisposableHandle closing = owner.invoke_on_cancelling([&] {
    pool.close();
    while (!waiter.is_completed()) std::this_thread::yield();
  });
  scope.cancel();
  EXPECT_TRUE(waiter.outcome()->is_cancelled());
}

TEST(ResourcePool, NeedsACapacity) {
  EXPECT_THAT([] { const ResourcePool<int> pool({}, [] { return 1; }); },
              ThrowsMessage<Misuse>(HasSubstr("a capacity of at least 1")));
}

Task<bool> check_slowly(Resource& resource) {
  co_await yield();
  co_return resource.number % 3 != 0;
}

Task<> borrow_alone(Pool& pool, Duration time) {
  const auto lease = co_await pool.acquire();
  EXPECT_FALSE(std::exchange(lease->is_broken, true));
  co_await delay(time);
  lease->is_broken = false;
}

TEST(ResourcePool, KeepsItsBoundAndItsPlacesInEverySchedule) {
  explore(
      {.schedules = 400, .has_failed = testing::Test::HasFailure}, [](TestScope& test) -> Task<> {
        Factory factory{.limit = 2, .time_to_make = 1ms};
        Pool pool({.capacity = 2, .max_age = 3ms, .max_idle = 1ms}, factory.maker(), check_slowly);
        co_await coroutine_scope([&](Scope& scope) {
          for (int count = 0; count < 5; ++count) {
            test.may_cancel(scope.launch(borrow_alone(pool, 1ms)));
          }
        });
        co_await delay(2ms);
        EXPECT_EQ(pool.status(), PoolStatus{});
        EXPECT_EQ(factory.alive, 0);
      });
}

TEST(ResourcePool, KeepsItsBoundAndItsPlacesOnThreads) {
  const int rounds = testing_support::stress_rounds(300);
  Factory factory{.limit = 3};
  {
    Pool pool({.capacity = 3, .max_age = 2ms, .max_idle = 200us}, factory.maker(), check_slowly);
    run_blocking(with_context(dispatchers::cpu(), [&](Scope& scope) {
      for (int caller = 0; caller < 8; ++caller) {
        scope.launch([&]() -> Task<> {
          for (int round = 0; round < rounds; ++round) {
            (void)co_await with_timeout_or_null(round % 7 * 60us,
                                                borrow_alone(pool, round % 3 * 20us));
          }
        });
      }
    }));
    run_blocking([&]() -> Task<> {
      std::vector<Lease<Resource>> all(3);
      for (auto& lease : all) lease = co_await pool.acquire();
    });
  }
  EXPECT_EQ(factory.alive, 0);
}

}  // namespace
}  // namespace galpi
