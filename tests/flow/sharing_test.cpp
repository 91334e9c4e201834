// Making a cold flow hot, and watching its subscribers.

#include <algorithm>
#include <ranges>
#include <set>

#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

TEST(SuspendingStateIn, StartsWithTheFirstElementAndFollowsTheRest) {
  run_test([](TestScope& test) -> Task<> {
    Task<StateFlow<int>> start = timeline({{10, 1}, {20, 2}}) | flows::state_in(test);
    const StateFlow<int> state = co_await start;
    EXPECT_EQ(test.elapsed(), 10ms);
    EXPECT_EQ(state.value(), 1);
    co_await delay(15ms);
    EXPECT_EQ(state.value(), 2);
  });
}

/// How waiting for the first state of `source` ends, in a scope that is cancelled after a second.
std::string ending_of_state_in(const Flow<int>& source, EventLog& log) {
  std::string ending;
  run_test([&](TestScope& test) -> Task<> {
    const CoroutineExceptionHandler handler(
        [&log](const Context&, const std::exception_ptr& error) { log.add(message_of(error)); });
    CoroutineScope owner(test.dispatcher() + handler);
    test.launch([&]() -> Task<> {
      const auto outcome = co_await outcome_of(source | flows::state_in(owner));
      ending = outcome.is_failure() ? message_of(outcome.error()) : "no error";
    });
    co_await delay(1s);
    co_await owner.job().cancel_and_join("screen closed");
    co_await yield();
  });
  return ending;
}

TEST(SuspendingStateIn, NeverWaitsForAnElementThatCannotCome) {
  EventLog log;
  EXPECT_THAT(ending_of_state_in(flow_of<int>(), log), HasSubstr("state_in found no element"));
  EXPECT_THAT(ending_of_state_in(timeline({}, 5000), log), HasSubstr("screen closed"));
  EXPECT_THAT(log.events(), IsEmpty());
  EXPECT_EQ(ending_of_state_in(breaking() | flows::drop(1), log), "broken");
  EXPECT_THAT(log.events(), ElementsAre("broken"));
}

TEST(ShareIn, TakesItsContextFromAFlowOnBeforeIt) {
  const auto name = flow<std::string>([](FlowCollector<std::string>& out) -> Task<> {
    const Context context = co_await current_context();
    co_await out.emit(context.get<CoroutineName>()->name());
  });
  run_test([&](TestScope& test) -> Task<> {
    const SharedFlow<std::string> shared = name | flows::flow_on(CoroutineName("feed")) |
                                           flows::share_in(test, SharingStarted::lazily());
    const std::string first = co_await (shared | flows::first());
    EXPECT_EQ(first, "feed");
  });
}

TEST(SharingStarted, APolicyOfOnesOwnMayBuildOnAnother) {
  const auto a_second_late = [](const StateFlow<std::size_t>& count) {
    return SharingStarted::lazily().command(count) |
           flows::on_each([](SharingCommand /*command*/) { return delay(1s); });
  };
  run_test([&](TestScope& test) -> Task<> {
    const SharedFlow<int> shared =
        flow_of(7) | flows::share_in(test.background_scope(), a_second_late);
    const int first = co_await (shared | flows::first());
    EXPECT_EQ(first, 7);
    EXPECT_EQ(test.elapsed(), 1s);
  });
}

TEST(OnSubscription, GivesAHotFlowOfTheSameKindAndLeavesTheOldOneAlone) {
  const MutableStateFlow<int> state(3);
  const StateFlow<int> greeted = state |
                                 flows::on_subscription([](Out out) { return out.emit(1); }) |
                                 flows::on_subscription([](Out out) { return out.emit(2); });
  EXPECT_EQ(greeted.value(), 3);
  EXPECT_EQ(story(greeted | flows::take(3)), "1 2 3 completed");
  EXPECT_EQ(story(state | flows::take(1)), "3 completed");
}

TEST(SubscriptionCount, GivesEveryChangeThatManyThreadsMake) {
  constexpr std::size_t visits = 2000;
  const MutableStateFlow<int> state(0);
  const ThreadPool pool(4, "visitors");
  const auto counts = run_blocking([&](Scope& scope) {
    const auto visit_all = [&] {
      for (std::size_t visit = 0; visit < visits; ++visit) {
        scope.launch(pool.dispatcher(), state | flows::first());
      }
    };
    const auto start_at_first_count = [visit_all](const IndexedValue<std::size_t>& count) {
      if (count.index == 0) visit_all();
      return count.value;
    };
    return state.subscription_count() | flows::with_index() | flows::map(start_at_first_count) |
           flows::take(2 * visits + 1) | flows::to_vector();
  });
  const auto is_no_step = [](std::size_t before, std::size_t after) {
    return before + 1 != after && before != after + 1;
  };
  EXPECT_EQ(std::ranges::adjacent_find(counts, is_no_step), counts.end());
  EXPECT_EQ(counts.back(), 0U);
}

TEST(MutableStateFlow, GetAndUpdateGivesEachValueToOneThread) {
  constexpr int tickets = 4000;
  const MutableStateFlow<int> next(0);
  const ThreadPool pool(4, "tickets");
  const auto take_ticket = [&](int /*number*/) {
    return next.get_and_update([](int value) { return value + 1; });
  };
  const auto taken = run_blocking(pool.dispatcher(), as_flow(std::views::iota(0, tickets)) |
                                                         flows::map_concurrent(8, take_ticket) |
                                                         flows::to<std::set>());
  EXPECT_EQ(taken.size(), std::size_t{tickets});
  EXPECT_EQ(next.update_and_get([](int value) { return -value; }), -tickets);
}

TEST(SubscriptionCount, GivesTheChangesThatItsOwnGreetingMakes) {
  const MutableStateFlow<int> state(0);
  const auto visit = [state]() -> Task<> { static_cast<void>(co_await (state | flows::first())); };
  EXPECT_THAT(result_of(state.subscription_count() | flows::on_subscription(visit) |
                        flows::take(3) | flows::to_vector()),
              ElementsAre(0U, 1U, 0U));
}

}  // namespace
}  // namespace galpi::flow_tests
