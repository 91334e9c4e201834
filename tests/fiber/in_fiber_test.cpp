#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <coroutine>
#include <exception>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <galpi/fiber.hpp>
#include <galpi/galpi.hpp>
#include <galpi/test.hpp>

#include "support/error_reports.hpp"
#include "support/event_log.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

using namespace std::chrono_literals;
using namespace testing_support;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using this_fiber::await;

Task<int> slowly(int value) {
  co_await delay(10ms);
  co_return value;
}

int sum_down_from(int depth) {
  return depth == 0 ? 0 : await(slowly(depth)) + sum_down_from(depth - 1);
}

TEST(InFiber, WaitsAtAnyDepthWithoutBlockingItsThread) {
  run_test([](TestScope& test) -> Task<> {
    const Deferred<int> first = test.async(in_fiber([] { return sum_down_from(100); }));
    const Deferred<int> second = test.async(in_fiber([] { return sum_down_from(50); }));
    const int sum = co_await first.await() + co_await second.await();
    EXPECT_EQ(sum, 5050 + 1275);
    EXPECT_EQ(test.elapsed(), 1s);
  });
}

TEST(InFiber, MoveOnlyValuesAndReferencesCrossBothWays) {
  int target = 0;
  const auto refer = [&]() -> Task<int&> { co_return target; };
  const auto make = []() -> Task<std::unique_ptr<int>> { co_return std::make_unique<int>(7); };
  EXPECT_EQ(&run_blocking(in_fiber([&]() -> int& { return await(refer()); })), &target);
  EXPECT_EQ(*run_blocking(in_fiber([&] { return await(make()); })), 7);
}

TEST(InFiber, ErrorsCrossBothWays) {
  const auto fail = []() -> Task<> {
    co_await yield();
    throw std::runtime_error("from the task");
  };
  const auto body = [&] {
    try {
      await(fail());
    } catch (const std::runtime_error& error) {
      throw std::range_error(error.what() + std::string(", through the fiber"));
    }
  };
  EXPECT_THAT([&] { run_test(in_fiber(body)); },
              ThrowsMessage<std::range_error>("from the task, through the fiber"));
}

TEST(InFiber, HasItsCallersContextAndJob) {
  run_test({.context = CoroutineName("parser")}, [](TestScope& test) {
    return in_fiber([&test] {
      EXPECT_EQ(await(current_context()).get<CoroutineName>()->name(), "parser");
      EXPECT_EQ(await(current_job()), test.job());
    });
  });
}

struct ResumeOnAnotherThread : std::suspend_always {
  void await_suspend(std::coroutine_handle<> caller) const { *thread = std::jthread(caller); }
  static int await_resume() { return 5; }

  std::jthread* thread;
};

TEST(InFiber, AwaitsAForeignAwaitable) {
  std::jthread thread;
  EXPECT_EQ(run_blocking(in_fiber([&] { return await(ResumeOnAnotherThread{{}, &thread}); })), 5);
}

TEST(InFiber, TasksThatItAwaitsRunOnTheThreadsStack) {
  const auto ask = []() -> Task<bool> { co_return this_fiber::is_on_fiber_stack(); };
  run_test(in_fiber([&] {
    EXPECT_TRUE(this_fiber::is_on_fiber_stack());
    EXPECT_FALSE(await(ask()));
    EXPECT_FALSE(await(coroutine_scope(ask)));
    EXPECT_EQ(await(in_fiber([] { return await(slowly(3)); })), 3);
  }));
}

TEST(InFiber, GoesToTheThreadsStackBetweenWaits) {
  const auto body = [] {
    int sum = 0;
    for (int round = 0; round < 3; ++round) {
      sum += this_fiber::on_thread_stack([] { return this_fiber::is_on_fiber_stack() ? 0 : 10; });
      if (round < 2) sum += await(slowly(1));
    }
    EXPECT_EQ(sum, 32);
  };
  run_test(in_fiber(body));
}

struct HostFrame {
  bool suspend(Caller caller) {
    frame = &frame_of(caller);
    return false;
  }
  [[nodiscard]] const detail::Frame& resume() const { return *frame; }

  const detail::Frame* frame = nullptr;
};

TEST(InFiber, ItsFrameShowsWhereItWaits) {
  run_test(in_fiber([] {
    const detail::Frame& host = await(HostFrame());
    EXPECT_EQ(host.location().line(), __LINE__ - 1);
    EXPECT_TRUE(host.is_fiber());
    EXPECT_FALSE(host.caller()->is_fiber());
  }));
}

void descend(int depth, EventLog& log) {
  const OnExit leave([&] { log.add("left " + std::to_string(depth)); });
  if (depth < 3) return descend(depth + 1, log);
  const auto wait = [&]() -> Task<> {
    const auto leave_task = log.on_exit("left the task");
    co_await delay(1h);
  };
  try {
    await(wait());
  } catch (const std::exception&) {
    log.add("taken for an error");
  }
}

TEST(FiberCancellation, UnwindsTasksAndStackInnermostFirst) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    const Job job = test.launch([&]() -> Task<> {
      const auto leave = log.on_exit("left the caller");
      co_await in_fiber([&] { descend(1, log); });
      log.add("never reached");
    });
    co_await delay(1ms);
    co_await job.cancel_and_join();
    EXPECT_EQ(test.elapsed(), 1ms);
  });
  EXPECT_THAT(log.events(),
              ElementsAre("left the task", "left 3", "left 2", "left 1", "left the caller"));
}

TEST(FiberCancellation, ComesAgainAtEachWaitOnceSwallowed) {
  run_test([](TestScope& test) -> Task<> {
    const bool in_time =
        co_await with_timeout_or_null(1s, in_fiber([] {
                                        EXPECT_THROW(await(delay(1h)), Cancelled);
                                        EXPECT_THROW(await(yield()), Cancelled);
                                        EXPECT_THROW(await(slowly(1)), Cancelled);
                                        EXPECT_TRUE(await(outcome_of(slowly(1))).is_cancelled());
                                        await(await_cancellation());
                                      }));
    EXPECT_FALSE(in_time);
    EXPECT_EQ(test.elapsed(), 1s);
  });
}

TEST(FiberCancellation, ATimeoutInsideIsAnOrdinaryError) {
  run_test(in_fiber([] {
    EXPECT_THROW(await(with_timeout(1ms, slowly(1))), Timeout);
    EXPECT_EQ(await(slowly(2)), 2);
  }));
}

TEST(FiberCancellation, ReachesAGeneratorThatAwaitsInsideTheFiber) {
  EventLog log;
  run_test(with_timeout_or_null(25ms, in_fiber([&] {
                                  const auto leave = log.on_exit("left the fiber");
                                  StackfulGenerator<int> numbers([&](auto& yield) {
                                    const auto leave_body = log.on_exit("left the generator");
                                    for (int number = 1;; ++number) yield(await(slowly(number)));
                                  });
                                  for (const int number : numbers) log.add(std::to_string(number));
                                })));
  EXPECT_THAT(log.events(), ElementsAre("1", "2", "left the generator", "left the fiber"));
}

void rethrow_after_waiting(const std::string& name) {
  try {
    throw std::runtime_error(name);
  } catch (...) {
    await(yield());
    throw;
  }
}

TEST(FiberExceptions, EachRethrowsItsOwnAfterAWaitInsideCatch) {
  run_test([](TestScope& test) -> Task<> {
    for (const std::string name : {"a", "b", "c"}) {
      test.launch(in_fiber([name] {
        EXPECT_THAT([&] { rethrow_after_waiting(name); }, ThrowsMessage<std::runtime_error>(name));
      }));
    }
    co_await yield();
    EXPECT_FALSE(std::current_exception());
  });
}

TEST(FiberExceptions, ADestructorWaitsWhileCancellationUnwinds) {
  EventLog log;
  const auto log_count = [&](const std::string& who) {
    log.add(who + ' ' + std::to_string(std::uncaught_exceptions()));
  };
  run_test([&](TestScope& test) -> Task<> {
    const Job job = test.launch(in_fiber([&] {
      const OnExit cleanup([&] {
        log_count("fiber");
        await(non_cancellable(delay(10ms)));
        log_count("fiber");
      });
      await(await_cancellation());
    }));
    co_await yield();
    job.cancel();
    co_await delay(5ms);
    log_count("task");
  });
  EXPECT_THAT(log.events(), ElementsAre("fiber 1", "task 0", "fiber 1"));
}

void expect_await_to_be_refused(const char* reason) {
  EXPECT_THAT([] { await(yield()); }, ThrowsMessage<Misuse>(HasSubstr(reason)));
}

TEST(FiberMisuse, AwaitIsRefusedWhereTheFiberCannotSuspend) {
  int refusals = 0;
  const auto refused = [&] {
    expect_await_to_be_refused("needs a fiber");
    ++refusals;
  };
  refused();
  run_test(in_fiber([&] {
    await(invoke_as_task(refused));
    await(current_scope()).launch(CoroutineStart::undispatched, refused);
    this_fiber::on_thread_stack(refused);
    const auto hang = [&](const CancellableContinuation<>& waiting) {
      waiting.invoke_on_cancellation([&, waiting] { refused(); });
    };
    const Job child =
        await(current_scope())
            .launch(CoroutineStart::undispatched, suspend_cancellable_coroutine<void>(hang));
    child.invoke_on_cancelling(refused);
    child.cancel();
    await(suspend_coroutine<void>([](Continuation<void> continuation) {
      expect_await_to_be_refused("callback of another wait");
      continuation.resume();
    }));
    EXPECT_EQ(await(slowly(1)), 1);
  }));
  EXPECT_EQ(refusals, 6);
}

TEST(FiberThreads, ADispatcherWithoutASingleThreadNeedsLeaveToMigrate) {
  const auto body = [] {
    await(yield());
    return 1;
  };
  for (const Dispatcher& dispatcher : {dispatchers::io(), dispatchers::unconfined()}) {
    EXPECT_THAT([&] { run_blocking(with_context(dispatcher, in_fiber(body))); },
                ThrowsMessage<Misuse>(HasSubstr("may_migrate")));
    EXPECT_EQ(run_blocking(with_context(dispatcher, in_fiber({.may_migrate = true}, body))), 1);
  }
}

// A system call, which no compiler takes for a constant.
pid_t thread_number() { return gettid(); }

TEST(FiberThreads, OnAPoolEachStaysOnOneThreadAndAllThreadsAreUsed) {
  const ThreadPool pool(4);
  std::atomic<int> stays = 0;
  std::vector<pid_t> homes(16);
  run_blocking(pool.dispatcher(), [&](Scope& scope) {
    for (pid_t& home : homes) {
      scope.launch(in_fiber([&] {
        home = thread_number();
        for (int round = 0; round < 50; ++round) {
          await(with_context(dispatchers::io(), yield()));
          if (thread_number() == home) ++stays;
        }
      }));
    }
  });
  EXPECT_EQ(stays, 16 * 50);
  EXPECT_EQ(std::set(homes.begin(), homes.end()).size(), 4U);
}

TEST(FiberThreads, ItTakesItsExceptionsAndGeneratorsAlongWhenItMigrates) {
  const auto change_thread = [](std::vector<std::jthread>& threads) {
    const pid_t before = thread_number();
    await(suspend_coroutine<void>([&](Continuation<void> continuation) {
      threads.emplace_back([continuation] { continuation.resume(); });
    }));
    return thread_number() != before;
  };
  std::vector<std::jthread> threads;
  const auto body = [&] {
    StackfulGenerator<int> once([&](auto& yield) {
      try {
        throw std::runtime_error("taken along");
      } catch (...) {
        // A resume that comes before the suspension leaves the fiber where it is.
        while (!change_thread(threads)) {
        }
        yield(1);
        throw;
      }
    });
    EXPECT_EQ(once.resume(), 1);
    EXPECT_FALSE(std::current_exception());
    once.resume();
  };
  EXPECT_THAT(
      [&] {
        run_blocking(
            with_context(dispatchers::unconfined(), in_fiber({.may_migrate = true}, body)));
      },
      ThrowsMessage<std::runtime_error>("taken along"));
}

// Fibers and tasks take turns down a binary tree. It gives the number of leaves.
Task<int> count_leaves(Dispatcher pool, int depth, bool may_migrate) {
  if (depth == 0) co_return 1;
  co_return co_await in_fiber({.may_migrate = may_migrate}, [&] {
    const std::string name = std::to_string(depth);
    EXPECT_THAT([&] { rethrow_after_waiting(name); }, ThrowsMessage<std::runtime_error>(name));
    const Deferred<int> left =
        await(current_scope()).async(pool, count_leaves(pool, depth - 1, !may_migrate));
    const int right = await(count_leaves(pool, depth - 1, may_migrate));
    return await(left.await()) + right;
  });
}

TEST(FiberStress, FibersAndTasksAwaitEachOtherOnManyThreads) {
  const ThreadPool pool(4);
  for (int round = 0; round < stress_rounds(6); ++round) {
    ASSERT_EQ(run_blocking(pool.dispatcher(), count_leaves(pool.dispatcher(), 7, round % 2 == 0)),
              128);
  }
}

TEST(FiberStress, CancellationRacesWithWaitsOnManyThreads) {
  const ThreadPool pool(4);
  std::atomic<int> entered = 0;
  std::atomic<int> left = 0;
  const auto spin = [&] {
    ++entered;
    const OnExit leave([&] { ++left; });
    for (;;) {
      await(yield());
      await(with_context(pool.dispatcher(), delay(1us)));
    }
  };
  run_blocking(pool.dispatcher(), [&](Scope& scope) -> Task<> {
    for (int round = 0; round < stress_rounds(100); ++round) {
      const int before = entered;
      for (const bool may_migrate : {false, true, false, true}) {
        scope.launch(in_fiber({.may_migrate = may_migrate}, spin));
      }
      while (entered <= before + round % 4) co_await delay(10us);
      scope.job().cancel_children();
    }
  });
  EXPECT_GE(entered, 100);
  EXPECT_EQ(left, entered);
}

}  // namespace
}  // namespace galpi
