// Races on many threads, for ThreadSanitizer above all. GALPI_STRESS=N makes them N times as long.

#include <atomic>
#include <functional>
#include <optional>
#include <random>

#include <galpi/job/await_all.hpp>
#include <galpi/job/try_finally.hpp>
#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

unsigned random_below(unsigned limit) {
  static std::atomic<unsigned> seeds = 1;
  thread_local std::minstd_rand random(seeds.fetch_add(1, std::memory_order_relaxed));
  return random() % limit;
}

/// Burns a random few hundred nanoseconds, so that each side of a race wins at times.
void jitter() {
  for (unsigned count = random_below(40); count > 0; --count) detail::relax_cpu();
}

class Stress : public testing::Test {
 protected:
  /// Runs `round` over and over in several coroutines at once. It races its children.
  void repeat(int rounds, const std::function<Task<>(Scope&)>& round) {
    const auto racer = [&]() -> Task<> {
      for (int count = stress_rounds(rounds); count > 0; --count) co_await supervisor_scope(round);
    };
    run_blocking(pool_.dispatcher(), [&](Scope& scope) {
      for (int index = 0; index < 4; ++index) scope.launch(racer);
    });
    EXPECT_EQ(counter.live(), 0);
  }

  /// Runs `action` on some other thread than the caller's.
  Job race(Scope& scope, std::function<void()> action) {
    return scope.launch(random_below(2) == 0 ? pool_.dispatcher() : rivals_.dispatcher(),
                        [action = std::move(action)] { jitter(), action(); });
  }

  Dispatcher any_dispatcher() const {
    const unsigned choice = random_below(5);
    if (choice == 0) return dispatchers::unconfined();
    if (choice == 1) return serial_;
    if (choice == 2) return *pool_.dispatcher().single_thread();
    return choice == 3 ? rivals_.dispatcher() : pool_.dispatcher();
  }

  /// A random tree whose leaves end in every way.
  Task<> grow(int depth) {
    const Tracked local(counter);
    const unsigned choice = random_below(depth == 0 ? 4 : 9);
    if (choice == 0) co_await yield();
    if (choice == 1) co_await await_cancellation();
    if (choice == 2) co_await delay(std::chrono::microseconds(random_below(100)));
    if (choice == 3) throw std::make_shared<Tracked>(counter);
    if (choice == 4) co_await with_context(any_dispatcher(), grow(depth - 1));
    if (choice == 5) co_await try_finally(grow(depth - 1), yield());
    if (choice == 6) co_await with_timeout_or_null(50us, grow(depth - 1));
    if (choice < 7) co_return;
    co_await coroutine_scope([&](Scope& scope) -> Task<> {
      const auto start = static_cast<CoroutineStart>(random_below(4));
      const auto left = scope.async(any_dispatcher(), start, grow(depth - 1));
      const auto right = scope.async(any_dispatcher(), grow(depth - 1));
      scope.launch(left.join());
      if (choice == 8) co_await await_all(left, right);
    });
  }

  LiveCounter counter;

 private:
  ThreadPool pool_{4};
  ThreadPool rivals_{2};
  Dispatcher serial_ = pool_.dispatcher().limited_parallelism(1);
};

TEST_F(Stress, CancelAgainstResumeDeliversOrDisposesOfEachValueOnce) {
  std::atomic<int> resumed = 0;
  std::atomic<int> accounted_for = 0;
  repeat(500, [&](Scope& scope) {
    const auto block = [&](CancellableContinuation<Tracked> next) {
      race(scope, [&, next] {
        ++resumed;
        next.resume(Tracked(counter), [&](Tracked /*value*/) { ++accounted_for; });
      });
      next.invoke_on_cancellation([owned = Tracked(counter)] {});
      jitter();
    };
    const Job job = scope.launch(any_dispatcher(), CoroutineStart::atomic, [&, block]() -> Task<> {
      co_await suspend_cancellable_coroutine<Tracked>(block);
      ++accounted_for;
    });
    race(scope, [job] { job.cancel(); });
    return Task<>(job.join());
  });
  EXPECT_EQ(resumed, 4 * stress_rounds(500));
  EXPECT_EQ(accounted_for, resumed);
}

TEST_F(Stress, CancelAgainstCompletionHasOneWinner) {
  repeat(500, [&](Scope& scope) -> Task<> {
    const CompletableDeferred<Tracked> answer;
    const auto waiter = scope.async(any_dispatcher(), answer.await());
    std::atomic<int> winners = 0;
    std::atomic<int> told = 0;
    co_await coroutine_scope([&](Scope& racers) {
      race(racers, [&] { winners += answer.complete(Tracked(counter)) ? 1 : 0; });
      race(racers, [&] { winners += answer.cancel() ? 1 : 0; });
      race(racers, [&] { waiter.cancel(); });
      race(racers, [&] {
        auto handle = answer.invoke_on_completion([&](const Result<>& /*outcome*/) { ++told; });
        if (handle.dispose()) ++told;
      });
    });
    static_cast<void>(co_await outcome_of(waiter.await()));
    EXPECT_EQ(winners, 1);
    EXPECT_EQ(told, 1);
  });
}

TEST_F(Stress, CancelAgainstStartAndLaunchLeavesNoChildBehind) {
  repeat(300, [&](Scope& scope) -> Task<> {
    const Job parent = scope.launch(any_dispatcher(), CoroutineStart::lazy, [&](Scope& own) {
      for (int count = 0; count < 8; ++count) {
        own.launch(any_dispatcher(), static_cast<CoroutineStart>(count % 4),
                   [owned = Tracked(counter)] { return await_cancellation(); });
      }
    });
    race(scope, [parent] { parent.start(); });
    race(scope, [parent] { parent.cancel(); });
    co_await parent.join();
    EXPECT_EQ(ending_of(parent), "cancelled");
  });
}

TEST_F(Stress, CancelThroughAScopeAgainstItsJobsEnd) {
  repeat(500, [&](Scope& outer) -> Task<> {
    outer.launch([&](Scope& scope) -> Task<> {
      race(outer, [&] { EXPECT_TRUE(scope.cancel()); });
      for (;;) co_await yield();
    });
    co_return;
  });
}

TEST_F(Stress, CancelAgainstTimeoutAndTheBodysEnd) {
  repeat(300, [&](Scope& scope) -> Task<> {
    const auto moment = [] { return std::chrono::microseconds(1 + random_below(60)); };
    const auto job = scope.async(any_dispatcher(),
                                 with_timeout(moment(), give_after(moment(), Tracked(counter, 1))));
    co_await delay(moment());
    co_await job.cancel_and_join();
    const std::string ending = ending_of(job);
    EXPECT_TRUE(ending == "success" || ending == "cancelled" || ending.starts_with("timed out"));
  });
}

TEST_F(Stress, ErrorsOnManyThreadsAreAllKept) {
  repeat(100, [&](Scope& /*scope*/) -> Task<> {
    const auto result = co_await outcome_of(coroutine_scope([&](Scope& scope) {
      for (int count = 0; count < 6; ++count) {
        scope.launch(any_dispatcher(), CoroutineStart::atomic, fail_after(0s, "one of six"));
      }
    }));
    EXPECT_EQ(suppressed_errors(result.error()).size(), 5U);
  });
}

TEST_F(Stress, CancelAgainstRandomTrees) {
  repeat(200, [&](Scope& scope) -> Task<> {
    const auto tree = scope.async(any_dispatcher(), grow(5));
    co_await delay(std::chrono::microseconds(random_below(200)));
    race(scope, [tree] { tree.cancel(); });
    co_await tree.cancel_and_join();
    EXPECT_TRUE(tree.outcome());
  });
}

TEST_F(Stress, CancelAgainstShutdown) {
  for (int round = stress_rounds(60); round > 0; --round) {
    std::optional<ThreadPool> pool(std::in_place, 3);
    std::optional<EventLoop> loop(std::in_place);
    const std::vector<Dispatcher> closing{pool->dispatcher(), loop->dispatcher(),
                                          pool->dispatcher().limited_parallelism(2),
                                          *pool->dispatcher().single_thread()};
    CoroutineScope scope(supervising, any_dispatcher());
    const auto wander = [&]() -> Task<> {
      const Tracked local(counter);
      for (;;) {
        const Dispatcher& next = closing[random_below(closing.size())];
        static_cast<void>(co_await outcome_of(with_context(next, with_timeout(1h, delay(20us)))));
        co_await yield();
      }
    };
    for (int count = 0; count < 16; ++count) {
      scope.launch(count % 2 == 0 ? any_dispatcher() : closing[count / 2 % closing.size()], wander);
    }
    run_blocking(delay(std::chrono::microseconds(random_below(500))));
    const std::jthread canceller([&] { jitter(), scope.cancel(); });
    const std::jthread closer([&] { pool->close(); });
    loop.reset();
    pool->close();
    scope.job().join_blocking();
    ASSERT_EQ(counter.live(), 0);
  }
}

TEST_F(Stress, SleepersMissNoWorkFromOutside) {
  std::atomic<int> done = 0;
  const auto visit = [&] {
    for (int round = stress_rounds(300); round > 0; --round) {
      std::this_thread::sleep_for(std::chrono::microseconds(random_below(80)));
      run_blocking(
          with_context(round % 4 == 0 ? dispatchers::io() : any_dispatcher(), [&] { ++done; }));
    }
  };
  {
    const std::jthread first(visit);
    const std::jthread second(visit);
  }
  EXPECT_EQ(done, 2 * stress_rounds(300));
}

}  // namespace
}  // namespace galpi
