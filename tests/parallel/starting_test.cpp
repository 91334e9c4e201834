// When the children of a when_all begin, and on which threads.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include <galpi/galpi.hpp>

#include "fib.hpp"
#include "inside_child.hpp"
#include "support/runtime_test.hpp"

namespace galpi {
namespace {

TEST(WhenAll, ChildrenWaitTogetherAndStartInOrderOnOneThread) {
  test_at_each_depth([](TestScope& test) -> Task<> {
    std::vector<int> started;
    const auto sleeper = [&](int index) -> Task<> {
      started.push_back(index);
      co_await delay(1s);
    };
    const auto indexes = std::views::iota(0, 3000);
    const auto sleepers = indexes | std::views::transform(std::ref(sleeper));
    co_await when_all(sleepers);
    EXPECT_EQ(test.elapsed(), 1s);
    EXPECT_TRUE(std::ranges::equal(started, indexes));
  });
}

TEST(WhenAll, OnOneThreadAllBeginBeforeAnyGoesOn) {
  const ThreadPool one(1);
  for (const Context& context :
       {Context(), Context(dispatchers::cpu().limited_parallelism(1)), Context(one.dispatcher())}) {
    std::string order;
    const auto child = [&](char letter) -> Task<> {
      order += letter;
      co_await yield();
      order += '.';
    };
    run_blocking(context, when_all(child('a'), child('b'), child('c'), child('d')));
    // A pool of one need not run a new job before a yielded one.
    if (context.executor() == &one.dispatcher().executor()) std::erase(order, '.');
    EXPECT_THAT(order, ::testing::StartsWith("abcd"));
  }
}

TEST(WhenAll, SoDoThoseOfInnerCalls) {
  std::string order;
  const auto child = [&](char letter) -> Task<> {
    order += letter;
    co_await yield();
    order += '.';
  };
  const auto pair = [&](char first, char second) -> Task<> {
    co_await when_all(child(first), child(second));
  };
  run_test(when_all(pair('a', 'b'), pair('c', 'd'), child('e')));
  EXPECT_EQ(order.find('.'), 5U);
}

Task<> compute_for(std::chrono::milliseconds length) {
  const auto end = std::chrono::steady_clock::now() + length;
  while (std::chrono::steady_clock::now() < end) co_await ensure_active();
}

TEST(WhenAll, AChildThatKeepsItsThreadIsStolenFromWhileOthersCompute) {
  const ThreadPool pool(3);
  std::atomic<bool> has_begun{false};
  const auto computes = [&]() -> Task<> {
    while (!has_begun) co_await ensure_active();
  };
  const auto pair = [&]() -> Task<> {
    co_await compute_for(60ms);
    co_await when_all([&] { block_until([&] { return has_begun.load(); }); },
                      [&] { has_begun = true; });
  };
  run_blocking(pool.dispatcher(), when_all(pair, computes, computes, computes, computes, computes));
  EXPECT_TRUE(has_begun);
}

TEST(WhenAll, ADestructorWaitsForACleanupThatComputesOnAClosedPool) {
  ThreadPool pool(2);
  pool.close();
  Job cleanup;
  run_blocking(dispatchers::unconfined(), [&]() -> Task<> {
    CoroutineScope scope(pool.dispatcher());
    cleanup = scope.launch(CoroutineStart::atomic,
                           non_cancellable(when_all(compute_for(100ms), compute_for(100ms))));
    for (int turn = 0; turn < 4; ++turn) co_await yield();
  });
  EXPECT_TRUE(cleanup.is_completed());
}

TEST(WhenAll, ChildrenCanWaitForEachOther) {
  on_each_dispatcher([]() -> Task<> {
    const Channel<int> channel;
    const auto [first, sent, second, sent_too] =
        co_await when_all(channel.receive(), channel.send(1), channel.receive(), channel.send(2));
    EXPECT_EQ(first + second, 3);
  });
}

TEST(WhenAll, AChildThatBlocksOnASiblingIsReleased) {
  const ThreadPool pool(2);
  at_each_depth_on(pool.dispatcher(), []() -> Task<> {
    std::atomic<int> arrived{0};
    const auto meet = [&] {
      ++arrived;
      block_until([&] { return arrived == 2; });
    };
    co_await when_all(meet, meet);
    EXPECT_EQ(arrived, 2);
  });
}

// No leaf ends or suspends before all have begun, so each needs a thread of its own.
TEST(WhenAll, LongLeavesOfATreeSpreadOverAllThreads) {
  const ThreadPool pool(8);
  at_each_depth_on(pool.dispatcher(), []() -> Task<> {
    std::atomic<int> arrived{0};
    const std::function<Task<>(int)> tree = [&](int depth) -> Task<> {
      if (depth > 0) {
        co_await when_all(tree(depth - 1), tree(depth - 1));
        co_return;
      }
      ++arrived;
      block_until([&] { return arrived == 8; });
    };
    co_await tree(3);
    EXPECT_EQ(arrived, 8);
  });
}

TEST(WhenAll, AChildThatPollsForItsSiblingEnds) {
  on_each_dispatcher([]() -> Task<> {
    std::atomic<int> arrived{0};
    const auto poll = [&]() -> Task<> {
      for (++arrived; arrived < 3;) co_await fib(3);
    };
    co_await when_all(poll, poll, poll);
    EXPECT_EQ(arrived, 3);
  });
}

TEST(WhenAll, ChildrenThatWaitDoNotKeepOthersFromBeginning) {
  bool has_begun = false;
  const auto computes = [&]() -> Task<> {
    while (!has_begun) co_await ensure_active();
  };
  const auto child = [&](int index) -> Task<> {
    if (index < 5'000) co_await await_cancellation();
    if (index == 5'000) co_await computes();
    has_begun = true;
    throw std::runtime_error("all have begun");
  };
  EXPECT_EQ(thrown_by([&] { run_blocking(parallel_for(std::views::iota(0, 5'002), child)); }),
            described("all have begun"));
}

TEST(WhenAll, ChildrenThatComputeHaveOnePlaceInTheQueue) {
  int running = -1;
  int turns = 0;
  const auto compute = [&](int index) -> Task<> {
    for (;;) {
      if (std::exchange(running, index) != index) ++turns;
      co_await ensure_active();
    }
  };
  run_blocking([&](Scope& scope) -> Task<> {
    const Job all = scope.launch(parallel_for(std::views::iota(0, 8), compute));
    while (turns < 60) co_await yield();
    turns = 0;
    for (int round = 0; round < 10; ++round) co_await yield();
    EXPECT_LE(turns, 11);
    EXPECT_GT(turns, 0);
    all.cancel();
  });
}

TEST(WhenAll, ABlockedThreadRunsChildrenThatComputeAndThenWait) {
  const auto child = [](const Channel<int>& channel, int index) -> Task<> {
    co_await compute_for(30ms);
    if (index < 2) co_await channel.receive();
    if (index >= 2) co_await channel.send(index);
  };
  const auto all = [&]() -> Task<> {
    const Channel<int> channel;
    const auto with_channel = [&](int index) { return child(channel, index); };
    co_await when_all(parallel_for(std::views::iota(0, 4), with_channel));
  };
  run_blocking([&](Scope& scope) {
    const Job job = scope.launch(all);
    job.join_blocking();
    EXPECT_EQ(ending_of(job), "success");
  });
}

}  // namespace
}  // namespace galpi
