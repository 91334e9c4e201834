// The forms of combine, and inputs that end as cancelled. The conformance cases pin their order.

#include <memory>
#include <numeric>
#include <ranges>

#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

int sum_of(const Ints& numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0); }

TEST(Combine, TakesFlowsOfDifferentTypes) {
  const MutableStateFlow<std::string> unit("kg");
  const auto label = [](int amount, const std::string& name, bool is_net) {
    return std::to_string(amount) + name + (is_net ? " net" : "");
  };
  const auto labels = combine(timeline({{1, 2}, {5, 3}}), unit, flow_of(true), label);
  EXPECT_THAT(result_of(labels | flows::take(2) | flows::to_vector()),
              ElementsAre("2kg net", "3kg net"));
}

TEST(Combine, LendsElementsThatCannotBeCopied) {
  using Box = std::unique_ptr<int>;
  const auto boxed = [](int value) {
    return Flow(flow_of(value) | flows::map([](int each) { return std::make_unique<int>(each); }));
  };
  EXPECT_EQ(story(combine(boxed(1), boxed(2),
                          [](const Box& left, const Box& right) { return *left + *right; })),
            "3 completed");
  const std::vector boxes{boxed(1), boxed(2), boxed(3)};
  EXPECT_EQ(story(combine(boxes, [](const std::vector<Box>& all) { return *all[0] + *all[2]; })),
            "4 completed");
}

TEST(Combine, OfNoFlowsOrOfAnEmptyOneIsEmpty) {
  EXPECT_EQ(story(combine(std::vector<Flow<int>>(), sum_of)), "completed");
  EXPECT_EQ(story(combine(std::vector<Flow<int>>{flow_of(1), flow_of<int>()}, sum_of)),
            "completed");
}

TEST(Combine, IsStillTheOperatorWhereBothNamesAreInScope) {
  using flows::combine;
  EXPECT_EQ(story(flow_of(1) | combine(flow_of(2), std::plus())), "3 completed");
}

TEST(Combine, TransformMaySuspendAndEmitAnyNumber) {
  const auto both = [](Out out, int left, int right) -> Task<> {
    co_await out.emit(left);
    co_await delay(10ms);
    co_await out.emit(right);
  };
  EXPECT_EQ(timed_story(combine_transform<int>(flow_of(1), flow_of(2), both)),
            "1@0 2@10 completed@10");
}

TEST(Combine, OfAThousandFlowsOnAPoolEndsWithTheNewestOfEach) {
  const std::vector<Flow<int>> inputs(1000, as_flow(std::views::iota(1, 6)));
  const ThreadPool pool(4, "combine");
  EXPECT_EQ(run_blocking(pool.dispatcher(), combine(inputs, sum_of) | flows::last()), 5000);
}

TEST(CancelledInput, IsNeverASuccess) {
  const auto inner = [](int /*element*/) { return cut_short(5ms); };
  const Flow<int> slow = timeline({{1, 1}, {20, 2}}, 30);
  const std::vector<Flow<int>> operators{
      cut_short(5ms) | flows::buffer(),
      cut_short(5ms) | flows::sample(1ms),
      cut_short(5ms) | flows::debounce(1ms),
      cut_short(5ms) | flows::timeout(1s),
      cut_short(5ms) | flows::combine(slow, std::plus()),
      slow | flows::combine(cut_short(5ms), std::plus()),
      slow | flows::zip(cut_short(5ms), std::plus()),
      slow | flows::merge(cut_short(5ms)),
      slow | flows::flat_map_merge(inner),
      slow | flows::flat_map_latest(inner),
      cut_short(5ms) | flows::map_latest([](int element) { return element; }),
  };
  for (const Flow<int>& each : operators) {
    EXPECT_THAT(story(each), HasSubstr("was cancelled")) << &each - operators.data();
  }
  EXPECT_EQ(story(cut_short(5ms) | flows::zip(slow, std::plus())), "2 cancelled");
}

TEST(CancelledInput, IsNoErrorWhenTheCollectorOnAPoolStopsIt) {
  const ThreadPool pool(4, "stop");
  const Flow<int> many = as_flow(std::views::iota(0));
  const std::vector<Flow<int>> operators{
      many | flows::combine(many, std::plus()),
      many | flows::zip(many | flows::buffer(0), std::plus()),
      many | flows::merge(many) | flows::buffer(0),
      many | flows::timeout(1h),
      many | flows::flat_map_merge([&many](int /*element*/) { return Flow<int>(many); }),
  };
  for (int round = 0; round < 100; ++round) {
    for (const Flow<int>& each : operators) {
      EXPECT_EQ(run_blocking(pool.dispatcher(), each | flows::take(3) | flows::count()), 3U);
    }
  }
}

TEST(Zip, ADumpShowsTheDownstreamThatWaitsInAPair) {
  run_test([](TestScope& test) {
    const Job job = test.launch(flow_of(1) | flows::zip(flow_of(2), std::plus()) |
                                flows::collect([](int /*sum*/) { return await_cancellation(); }));
    test.run_current();
    const std::string dump = dump_coroutines();
    EXPECT_THAT(dump, HasSubstr("cancellation"));
    EXPECT_THAT(dump, testing::Not(HasSubstr("is queued or running")));
    job.cancel();
  });
}

TEST(CancelledInput, CountsEvenIfItNeverBegan) {
  const auto cancel_inner_flows = [](int /*element*/) -> Task<> {
    const Job producer = co_await current_job();
    producer.cancel_children();
  };
  const auto inner = [](int element) { return flow_of(element); };
  EXPECT_THAT(
      story(flow_of(1, 2) | flows::on_each(cancel_inner_flows) | flows::flat_map_merge(inner)),
      HasSubstr("was cancelled"));
}

TEST(CancelledInput, OfALatestOperatorIsNotTakenForOneThatWasReplaced) {
  const Flow<int> quits = flow<int>([](Out /*out*/) -> Task<> {
    const Job job = co_await current_job();
    job.cancel();
  });
  EXPECT_THAT(story(flow_of(1) |
                    flows::flat_map_latest([&quits](int /*element*/) { return Flow<int>(quits); })),
              HasSubstr("was cancelled"));
  const auto emit_all = [](Out out, int /*element*/) { return out.emit_all(cut_short(5ms)); };
  EXPECT_THAT(story(flow_of(1) | flows::transform_latest<int>(emit_all)),
              HasSubstr("was cancelled"));
}

}  // namespace
}  // namespace galpi::flow_tests
