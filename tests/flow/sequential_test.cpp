// Operators that drop, unwrap, flatten or total elements in the collector's coroutine.

#include <memory>
#include <optional>
#include <string>

#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

using Box = std::unique_ptr<int>;

Box box_of(int number) { return std::make_unique<int>(number); }
int unbox(Box box) { return *box; }

Task<int> tens_after_a_while(const int& number) {
  co_await delay(10ms);
  co_return number / 10;
}

TEST(FilterNot, DropsWhatPasses) {
  const Flow<int> numbers = flow_of(1, 12, 3);
  EXPECT_EQ(story(numbers | flows::filter_not([](int x) { return x < 3; })), "12 3 completed");
  EXPECT_EQ(timed_story(numbers | flows::filter_not(tens_after_a_while)), "1@10 3@30 completed@30");
}

TEST(FilterNotNull, UnwrapsOneOptionalAndKeepsAZero) {
  using Maybe = std::optional<int>;
  EXPECT_EQ(story(flow_of<Maybe>(0, std::nullopt, 2) | flows::filter_not_null()), "0 2 completed");
  const auto nested = flow_of<std::optional<Maybe>>(std::nullopt, std::make_optional(Maybe()));
  EXPECT_THAT(result_of(nested | flows::filter_not_null() | flows::to_vector()),
              ElementsAre(std::nullopt));
}

TEST(FilterNotNull, LeavesPointersAsTheyAre) {
  EXPECT_EQ(
      story(flow_of(box_of(1), Box(), box_of(3)) | flows::filter_not_null() | flows::map(unbox)),
      "1 3 completed");
}

TEST(MapNotNull, TakesPlainAndSuspendingCallables) {
  const auto half = [](int x) { return x % 2 == 0 ? std::optional(x / 2) : std::nullopt; };
  EXPECT_EQ(story(flow_of(0, 1, 4) | flows::map_not_null(half)), "0 2 completed");

  const auto box_if_big = [](const int& x) -> Task<std::optional<Box>> {
    co_await delay(10ms);
    if (x < 10) co_return std::nullopt;
    co_return box_of(x);
  };
  EXPECT_EQ(timed_story(flow_of(1, 20) | flows::map_not_null(box_if_big) | flows::map(unbox)),
            "20@20 completed@20");
}

TEST(DistinctUntilChangedBy, ComparesKeysAnewInEachCollection) {
  const Flow<int> numbers = flow_of(1, 2, 11, 12, 3);
  const Flow<int> plain = numbers | flows::distinct_until_changed_by([](int x) { return x / 10; });
  for (int round = 0; round < 2; ++round) EXPECT_EQ(story(plain), "1 11 3 completed");
  EXPECT_EQ(timed_story(numbers | flows::distinct_until_changed_by(tens_after_a_while)),
            "1@10 11@30 3@50 completed@50");
}

TEST(DistinctUntilChangedBy, CopiesAMemberBeforeTheElementMovesOn) {
  using Named = std::pair<std::string, Box>;
  const std::string name(40, 'a');
  EXPECT_EQ(story(flow_of(Named(name, box_of(1)), Named(name, box_of(2)), Named("", box_of(3))) |
                  flows::distinct_until_changed_by(&Named::first) |
                  flows::map([](Named named) { return *named.second; })),
            "1 3 completed");
}

TEST(RunningTotal, ReduceStartsWithTheFirstElement) {
  const Flow<int> sums = flow_of(1, 2, 3) | flows::running_reduce(std::plus());
  for (int round = 0; round < 2; ++round) EXPECT_EQ(story(sums), "1 3 6 completed");
  EXPECT_EQ(story(flow_of<int>() | flows::running_reduce(std::plus())), "completed");
  EXPECT_EQ(story(breaking() | flows::running_reduce(std::plus())), "1 broken");
  EXPECT_EQ(story(flow_of(1, 2) | flows::running_fold(10, std::plus())), "10 11 13 completed");
}

TEST(RunningTotal, StepAndDownstreamMaySuspend) {
  const auto add = [](const int& total, const int& x) -> Task<int> {
    co_await delay(10ms);
    co_return total + x;
  };
  EXPECT_EQ(timed_story(flow_of(1, 2, 3) | flows::running_reduce(add) |
                        flows::on_each([](int) { return delay(1ms); })),
            "1@1 3@12 6@23 completed@23");
}

TEST(FlattenConcat, FinishesEachFlowBeforeTheNext) {
  const auto inner = flow_of(timeline({{10, 1}}, 20), timeline({{5, 2}}, 5), breaking());
  EXPECT_EQ(timed_story(inner | flows::flatten_concat()), "1@10 2@25 1@25 broken@25");
}

TEST(TransformWhile, EmitsForTheLastElementAndThenUnwindsTheUpstream) {
  EventLog log;
  const auto twice = [](Out out, Box box) -> Task<bool> {
    co_await out.emit(*box);
    co_await delay(10ms);
    co_await out.emit(-*box);
    co_return *box < 2;
  };
  EXPECT_EQ(timed_story(endless(log) | flows::map(box_of) | flows::transform_while<int>(twice)),
            "1@0 -1@10 2@10 -2@20 completed@20");
  EXPECT_THAT(log.events(), ElementsAre("unwound"));
}

TEST(TransformWhile, PassesOnEveryOtherEnding) {
  EventLog log;
  const auto pass = flows::transform_while<int>([](Out out, int x) -> Task<bool> {
    co_await out.emit(x);
    co_return true;
  });
  EXPECT_EQ(story(breaking() | pass), "1 broken");
  EXPECT_EQ(story(endless(log) | pass | flows::take(2)), "1 2 completed");
  EXPECT_EQ(story(endless(log) | flows::transform_while<int>([](Out, int x) { return x < 3; })),
            "completed");
}

}  // namespace
}  // namespace galpi::flow_tests
