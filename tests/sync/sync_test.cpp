#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <vector>

#include <galpi/test.hpp>

#include "support/on_exit.hpp"
#include "support/stress.hpp"

namespace {

using namespace galpi;
using namespace galpi::testing_support;
using namespace std::chrono_literals;
using testing::ElementsAre;

TEST(Mutex, GuardReleasesOnEveryWayOut) {
  Mutex mutex;
  run_test([&](TestScope& test) -> Task<> {
    const auto hold = [&](bool throws) -> Task<> {
      const Permit guard = co_await mutex.lock();
      if (throws) throw std::runtime_error("inside");
      co_await await_cancellation();
    };
    const auto failed = co_await outcome_of(hold(true));
    EXPECT_TRUE(failed.is_failure());
    EXPECT_FALSE(mutex.is_locked());
    const Job holder = test.launch(hold(false));
    test.run_current();
    EXPECT_FALSE(mutex.try_lock());
    co_await holder.cancel_and_join();
    Permit guard = mutex.try_lock();
    EXPECT_TRUE(guard && mutex.is_locked());
    guard.release();
    EXPECT_FALSE(guard || mutex.is_locked());
  });
}

TEST(Mutex, AHundredThousandUnconfinedWaitersAreServedInOrderWithoutRecursion) {
  constexpr int count = 100'000;
  Mutex mutex;
  std::vector<int> served;
  std::vector<Job> waiters;
  CoroutineScope scope(dispatchers::unconfined());
  Permit held = mutex.try_lock();
  waiters.reserve(count);
  for (int index = 0; index < count; ++index) {
    waiters.push_back(scope.launch([&, index]() -> Task<> {
      const Permit guard = co_await mutex.lock();
      served.push_back(index);
    }));
  }
  for (int index = count - 1; index > 0; index -= 2) waiters[index].cancel();
  held.release();
  EXPECT_EQ(served.size(), count / 2);
  EXPECT_TRUE(std::ranges::is_sorted(served));
}

TEST(Semaphore, NamesMisuse) {
  EXPECT_THROW(Semaphore(0), Misuse);
  const auto destroy_while_held = [] {
    auto semaphore = std::make_unique<Semaphore>(2);
    const Permit permit = semaphore->try_acquire();
    semaphore.reset();
  };
  EXPECT_DEATH(destroy_while_held(), "destroyed while it was held");
}

TEST(SemaphoreStress, NoPermitIsLostOrMadeUnderCancellation) {
  for (const std::size_t permits : {1, 3}) {
    Semaphore semaphore(permits);
    std::atomic<std::size_t> holders{0};
    long guarded = 0;  // With one permit, ThreadSanitizer checks the lock through this.
    const auto hold = [&]() -> Task<> {
      const Permit permit = co_await semaphore.acquire();
      EXPECT_LT(holders.fetch_add(1, std::memory_order_relaxed), permits);
      const OnExit leave([&] { holders.fetch_sub(1, std::memory_order_relaxed); });
      if (permits == 1) ++guarded;
      co_await yield();
    };
    const auto contend = [&](Scope& scope) -> Task<> {
      for (int round = 0; round < stress_rounds(1'000); ++round) {
        const Job job = scope.launch(hold);
        if (round % 3 == 0) co_await with_timeout_or_null(10us, hold);
        if (round % 3 == 1) co_await hold();
        job.cancel();
      }
    };
    const ThreadPool pool(4);
    run_blocking([&](Scope& scope) {
      for (int each = 0; each < 8; ++each) {
        scope.launch(each % 2 == 0 ? pool.dispatcher() : dispatchers::io(), contend);
      }
    });
    EXPECT_EQ(semaphore.available_permits(), permits);
    EXPECT_EQ(guarded > 0, permits == 1);
  }
}

TEST(MapConcurrent, KeepsTheOrderAndTheLimit) {
  run_test([](TestScope& test) -> Task<> {
    int in_flight = 0;
    int most = 0;
    const std::vector<int> waits{50, 10, 10, 10, 10, 10};
    const auto results = co_await map_concurrent(waits, 2, [&](const int& wait) -> Task<int> {
      most = std::max(most, ++in_flight);
      co_await delay(wait * 1ms);
      --in_flight;
      co_return static_cast<int>(&wait - waits.data());
    });
    EXPECT_THAT(results, ElementsAre(0, 1, 2, 3, 4, 5));
    EXPECT_EQ(most, 2);
    EXPECT_EQ(test.elapsed(), 50ms);  // The slow one holds up nothing but its own place.
  });
}

Generator<std::unique_ptr<int>> endless(int& made) {
  for (;;) co_yield std::make_unique<int>(made++);
}

TEST(MapConcurrent, ErrorCancelsTheRestAndReadsNoFurther) {
  int made = 0;
  int ended = 0;
  const auto work = [&](std::unique_ptr<int> number) -> Task<> {
    const OnExit note([&] { ++ended; });
    co_await delay(*number == 1 ? 1ms : 1h);
    throw std::runtime_error("one");
  };
  EXPECT_THROW(run_test(map_concurrent(endless(made), 3, work)), std::runtime_error);
  EXPECT_EQ(made, 3);
  EXPECT_EQ(ended, 3);
}

TEST(MapConcurrent, RunsPlainFunctionsOnAPool) {
  const auto square = [](int x) { return x * x; };
  EXPECT_THAT(run_blocking(dispatchers::cpu(), map_concurrent(std::vector{1, 2, 3}, 8, square)),
              ElementsAre(1, 4, 9));
  EXPECT_THAT(run_blocking(map_concurrent(std::vector<int>(), 1, square)), testing::IsEmpty());
  EXPECT_THROW(run_blocking(map_concurrent(std::vector{1}, 0, square)), Misuse);
}

}  // namespace
