#include <memory>

#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

/// Each batch as the number that its digits spell.
Flow<int> spelled_batches(Flow<int> source, std::size_t size, Duration age, Duration busy = {}) {
  return std::move(source) | flows::chunked(size, age) |
         flows::transform<int>([busy](Out out, const Ints& batch) -> Task<> {
           int number = 0;
           for (const int digit : batch) number = 10 * number + digit;
           co_await out.emit(number);
           co_await delay(busy);
         });
}

TEST(ChunkedByTime, PassesOnABatchThatIsFullOldOrLast) {
  const auto source = timeline({{1, 1}, {2, 2}, {3, 3}, {50, 4}, {55, 5}, {90, 6}}, 92);
  EXPECT_EQ(timed_story(spelled_batches(source, 3, 10ms)), "123@3 45@60 6@92 completed@92");
}

TEST(ChunkedByTime, TheUpstreamWaitsWhileTheDownstreamIsBusy) {
  const auto source = as_flow(Ints{1, 2, 3, 4, 5});
  EXPECT_EQ(timed_story(spelled_batches(source, 2, 10ms, 60ms)), "12@0 34@60 5@120 completed@180");
}

TEST(ChunkedByTime, AnElementThatComesMeanwhileBeginsTheNextBatch) {
  run_test([](TestScope& test) -> Task<> {
    const Channel<int> channel(unlimited);
    test.launch([&]() -> Task<> {
      for (int next = 1; next <= 4; ++next) {
        co_await channel.send(next);
        co_await delay(15ms);
      }
      channel.close();
    });
    const Ints batches =
        co_await (spelled_batches(as_flow(channel), 9, 10ms, 60ms) | flows::to_vector());
    EXPECT_THAT(batches, ElementsAre(1, 234));
  });
}

TEST(ChunkedByTime, TakingOneBatchAtATimeFromAChannelLosesNothing) {
  run_test([](TestScope& test) -> Task<> {
    const Channel<int> channel(64);
    test.launch([&]() -> Task<> {
      for (int next = 0; next < 1000; ++next) {
        co_await channel.send(next);
        if (next % 37 == 0) co_await delay(7ms);
      }
      channel.close();
    });
    int expected = 0;
    for (;;) {
      const auto batch =
          co_await (as_flow(channel) | flows::chunked(10, 5ms) | flows::first_or_null());
      if (!batch) break;
      for (const int element : *batch) EXPECT_EQ(element, expected++);
    }
    EXPECT_EQ(expected, 1000);
  });
}

TEST(ChunkedByTime, WhatArrivesWhileTheLastBatchIsInUseStaysInTheChannel) {
  run_test([](TestScope& test) -> Task<> {
    const Channel<int> channel(64);
    test.launch([&]() -> Task<> {
      co_await channel.send(1);
      co_await delay(15ms);
      co_await channel.send(2);
      co_await channel.send(3);
      channel.close(std::make_exception_ptr(std::runtime_error("cut")));
    });
    std::vector<Ints> seen;
    const auto use = [&](const Ints& batch) -> Task<> {
      seen.push_back(batch);
      co_await delay(10ms);
    };
    const auto batches = as_flow(channel) | flows::chunked(10, 10ms);
    co_await (batches | flows::take(1) | flows::collect(use));
    EXPECT_EQ(test.elapsed(), 20ms);
    EXPECT_THROW(co_await (batches | flows::collect(use)), std::runtime_error);
    EXPECT_EQ(seen, (std::vector<Ints>{{1}, {2, 3}}));
  });
}

TEST(ChunkedByTime, AnErrorComesAfterTheElementsBeforeIt) {
  const auto source = flow<int>([](Out out) -> Task<> {
    for (int next = 1; next <= 3; ++next) co_await out.emit(next);
    throw std::runtime_error("broken");
  });
  EXPECT_THAT(timed_story(spelled_batches(source, 2, 1s, 5ms)),
              testing::MatchesRegex("12@0 3@5 .*broken@10"));
}

TEST(ChunkedByTime, EitherLimitMayBeOff) {
  const auto source = timeline({{0, 1}, {5, 2}, {50, 3}}, 100);
  EXPECT_EQ(timed_story(spelled_batches(source, unlimited, 10ms)), "12@10 3@60 completed@100");
  EXPECT_EQ(timed_story(spelled_batches(source, 2, Duration::forever())),
            "12@5 3@100 completed@100");
  EXPECT_EQ(timed_story(spelled_batches(source, 9, 0s)), "1@0 2@5 3@50 completed@100");
  EXPECT_THROW(static_cast<void>(flows::chunked(0, 1s)), Misuse);
}

TEST(ChunkedByTime, AnUpstreamThatEndsBadlyIsNoSuccess) {
  EXPECT_THAT(story(spelled_batches(breaking(), 9, 1s)), testing::EndsWith("broken"));
  EXPECT_THAT(story(spelled_batches(cut_short(1ms), 9, 1s)), HasSubstr("was cancelled"));
}

TEST(ChunkedByTime, KeepsEveryElementInOrderOnAPool) {
  const auto source =
      flow<std::unique_ptr<int>>([](FlowCollector<std::unique_ptr<int>>& out) -> Task<> {
        for (int next = 0; next < 20'000; ++next) co_await out.emit(std::make_unique<int>(next));
      });
  int expected = 0;
  const auto check = [&](const std::vector<std::unique_ptr<int>>& batch) {
    EXPECT_THAT(batch.size(), testing::AllOf(testing::Ge(1U), testing::Le(100U)));
    for (const auto& element : batch) ASSERT_EQ(*element, expected++);
  };
  run_blocking(dispatchers::cpu(), source | flows::chunked(100, 20us) | flows::collect(check));
  EXPECT_EQ(expected, 20'000);
}

TEST(Ticker, KeepsItsPhaseAndGivesALateCollectorOneTick) {
  std::vector<std::pair<long, long>> due_and_seen;
  run_test([&](TestScope& test) -> Task<> {
    co_await delay(3ms);
    const Instant zero = co_await current_time() - 3ms;
    const auto work = [&](Instant due) -> Task<> {
      due_and_seen.emplace_back((due - zero) / 1ms, test.elapsed() / 1ms);
      co_await delay(due_and_seen.size() == 2 ? 35ms : 4ms);
    };
    co_await (ticker(10ms) | flows::take(4) | flows::collect(work));
  });
  using testing::Pair;
  EXPECT_THAT(due_and_seen, ElementsAre(Pair(13, 13), Pair(23, 23), Pair(53, 58), Pair(63, 63)));
  EXPECT_THROW(static_cast<void>(ticker(0s)), Misuse);
}

TEST(Ticker, ItsBatchesAreWholeInAnySchedule) {
  explore({.schedules = 200, .has_failed = testing::Test::HasFailure}, []() -> Task<> {
    Instant last = co_await current_time();
    const auto check = [&](const std::vector<Instant>& batch) {
      for (const Instant due : batch) EXPECT_EQ(due - std::exchange(last, due), 10ms);
    };
    co_await (ticker(10ms) | flows::take(7) | flows::chunked(3, 20ms) | flows::collect(check));
  });
}

}  // namespace
}  // namespace galpi::flow_tests
