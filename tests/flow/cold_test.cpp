// Sources, sequential operators and terminals. The conformance cases cover those that they name.

#include <memory>
#include <ranges>

#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

bool is_odd(int number) { return number % 2 != 0; }

Task<bool> is_small_after_a_while(const int& number) {
  co_await delay(10ms);
  co_return number < 3;
}

Generator<std::unique_ptr<int>> boxes(EventLog& log) {
  const auto guard = log.on_exit("generator gone");
  for (int next = 1;; ++next) co_yield std::make_unique<int>(next);
}

TEST(FlowSource, RangesCanBeCollectedAgain) {
  const Flow<int> owned = as_flow(Ints{1, 2});
  const Flow<int> filtered = as_flow(std::views::iota(0, 4) | std::views::filter(is_odd));
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(story(owned), "1 2 completed");
    EXPECT_EQ(story(filtered), "1 3 completed");
  }
  EXPECT_EQ(story(flow_of<int>()), "completed");
}

TEST(FlowSource, GeneratorIsDestroyedWhenTheFlowStopsAndNotCollectedTwice) {
  EventLog log;
  const Flow<int> numbers =
      as_flow(boxes(log)) | flows::take(2) | flows::map([](auto box) { return *box; });
  EXPECT_EQ(story(numbers), "1 2 completed");
  EXPECT_THAT(log.events(), ElementsAre("generator gone"));
  EXPECT_THAT(story(numbers), HasSubstr("cannot be collected again"));
}

TEST(FlowSource, EndlessRangeCanBeCancelled) {
  run_test([](Scope& test) -> Task<> {
    const Job job = test.launch([](Scope& self) -> Task<> {
      const std::string told =
          co_await story_of(as_flow(std::views::iota(1)) | flows::on_each([&](int element) {
                              if (element == 2) self.cancel();
                            }));
      EXPECT_EQ(told, "1 2 cancelled");
    });
    co_await job.join();
  });
}

TEST(FlowOperators, ABufferOfZeroThatDropsAddsNothingToALaterOne) {
  run_test([]() -> Task<> {
    const auto kept =
        as_flow(Ints(100)) | flows::buffer(0, BufferOverflow::drop_latest) | flows::buffer(7);
    EXPECT_EQ(co_await (kept | flows::count()), 8U);  // One goes straight to the collector.
  });
}

TEST(FlowOperators, RefuseANegativeCount) {
  const auto negative = static_cast<std::size_t>(-3);
  EXPECT_THROW(static_cast<void>(flows::buffer(negative)), Misuse);
  EXPECT_THROW(static_cast<void>(flows::take(negative)), Misuse);
  EXPECT_THROW(static_cast<void>(flows::drop(negative)), Misuse);
  EXPECT_THROW(static_cast<void>(flows::chunked(negative)), Misuse);
  EXPECT_THROW(static_cast<void>(MutableSharedFlow<int>(negative)), Misuse);
  EXPECT_THROW(static_cast<void>(MutableSharedFlow<int>(0, negative)), Misuse);
  EXPECT_NO_THROW(static_cast<void>(flows::buffer(unlimited)));
}

TEST(FlowSource, FlowWithoutAValueIsAMisuse) {
  EXPECT_THAT(story(Flow<int>()), HasSubstr("never given a value"));
}

TEST(FlowOperator, SuspendingCallablesMayBorrowTheElement) {
  const Flow<int> numbers = flow_of(1, 2, 3, 1);
  EXPECT_EQ(timed_story(numbers | flows::filter(is_small_after_a_while)),
            "1@10 2@20 1@40 completed@40");
  EXPECT_EQ(timed_story(numbers | flows::take_while(is_small_after_a_while)),
            "1@10 2@20 completed@30");
  EXPECT_EQ(timed_story(numbers | flows::drop_while(is_small_after_a_while)),
            "3@30 1@30 completed@30");
  const auto length = [](const std::string& text) -> Task<int> {
    co_await delay(10ms);
    co_return static_cast<int>(text.size());
  };
  const auto text = [](int count) { return std::string(count * 100UL, 'x'); };
  EXPECT_EQ(timed_story(numbers | flows::take(2) | flows::map(text) | flows::map(length)),
            "100@10 200@20 completed@20");
}

TEST(FlowOperator, TakeStopsOnlyItsOwnUpstream) {
  EventLog log;
  const auto then_nine = flows::on_completion([](Out out, const Result<>& outcome) -> Task<> {
    if (outcome.is_success()) co_await out.emit(9);
  });
  EXPECT_EQ(story(endless(log) | flows::take(2) | then_nine), "1 2 9 completed");
  EXPECT_EQ(story(endless(log) | flows::take(2) | then_nine | flows::take(2)), "1 2 completed");
  EXPECT_EQ(story(endless(log) | flows::take(0)), "completed");
  EXPECT_THAT(log.events(), ElementsAre("unwound", "unwound"));
}

TEST(FlowOperator, IndexChunksAndDistinctStartAfreshInEachCollection) {
  const auto same_parity = [](int left, int right) { return is_odd(left) == is_odd(right); };
  const Flow<Ints> chunks =
      flow_of(1, 3, 4, 6, 7) | flows::distinct_until_changed(same_parity) | flows::with_index() |
      flows::map([](IndexedValue<int> each) { return int(each.index) * 10 + each.value; }) |
      flows::chunked(2);
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(result_of(chunks | flows::to_vector()), ElementsAre(Ints{1, 14}, Ints{27}));
  }
  EXPECT_THROW(static_cast<void>(flows::chunked(0)), Misuse);
}

TEST(FlowOperator, TransformEmitsAnyNumber) {
  const auto twice_if_odd = flows::transform<int>([](Out out, int element) -> Task<> {
    if (is_odd(element)) co_await out.emit_all(flow_of(element, element));
  });
  EXPECT_EQ(story(flow_of(1, 2, 3) | twice_if_odd), "1 1 3 3 completed");
}

TEST(FlowOperator, AnyFunctionOfAFlowIsOne) {
  const auto twice = [](Flow<int> upstream) {
    return flow<int>([upstream](Out out) -> Task<> {
      co_await out.emit_all(upstream);
      co_await out.emit_all(upstream);
    });
  };
  EXPECT_EQ(story(flow_of(1, 2) | twice), "1 2 1 2 completed");
}

TEST(FlowOperator, OnEmptyActsOnlyAfterAnEmptySuccess) {
  const auto or_seven = flows::on_empty([](Out out) { return out.emit(7); });
  EXPECT_EQ(story(Flow(flow_of<int>()) | or_seven), "7 completed");
  EXPECT_EQ(story(Flow(flow_of(1)) | or_seven), "1 completed");
  EXPECT_EQ(story(Flow(breaking() | flows::drop(1)) | or_seven), "broken");
}

TEST(FlowOperator, OnCompletionMaySuspendAfterCancellationButNotEmit) {
  EventLog log;
  const auto slow_cleanup = flows::on_completion([](const Result<>&) { return delay(5ms); });
  EXPECT_EQ(timed_story(endless(log) | slow_cleanup | flows::take(1)), "1@0 completed@5");
  const auto emit_nine = flows::on_completion([](Out out, const Result<>&) { return out.emit(9); });
  EXPECT_EQ(story(breaking() | emit_nine), "1 broken");
}

TEST(FlowOperator, CatchErrorTakesOnlyItsType) {
  EXPECT_EQ(story(breaking() | flows::catch_error<std::runtime_error>(
                                   [](Out out, const std::runtime_error& error) {
                                     return out.emit(int(std::string(error.what()).size()));
                                   })),
            "1 6 completed");
  EXPECT_EQ(story(breaking() | flows::catch_error<Timeout>([](const Timeout&) {})), "1 broken");
}

TEST(FlowOperator, RetryWhenBacksOff) {
  const auto back_off = [](const std::exception_ptr&, std::size_t attempt) -> Task<bool> {
    co_await delay(10ms * (attempt + 1));
    co_return attempt < 2;
  };
  EXPECT_EQ(timed_story(breaking() | flows::retry_when(back_off)), "1@0 1@10 1@30 broken@60");
  EXPECT_EQ(story(breaking() | flows::retry(1)), "1 1 broken");
}

TEST(FlowOperator, MoveOnlyElementsAndCallablesAreDestroyedOnce) {
  LiveCounter counter;
  auto add = [step = Tracked(counter, 10), &counter](Tracked element) -> Task<Tracked> {
    co_await yield();
    co_return Tracked(counter, element.value() + step.value());
  };
  {
    const Tracked found =
        result_of(flow_of(Tracked(counter, 1), Tracked(counter, 2), Tracked(counter, 3)) |
                  flows::map(std::move(add)) | flows::drop(1) | flows::first());
    EXPECT_EQ(found.value(), 12);
  }
  EXPECT_EQ(counter.live(), 1);  // What `add` was left with.
}

TEST(FlowTerminal, EachGivesItsAnswer) {
  const Flow<int> numbers = flow_of(2, 3, 4);
  const auto subtract = [](int total, int element) -> Task<int> { co_return total - element; };
  EXPECT_EQ(result_of(numbers | flows::first(is_odd)), 3);
  EXPECT_EQ(result_of(numbers | flows::last()), 4);
  EXPECT_EQ(result_of(numbers | flows::count()), 3);
  EXPECT_EQ(result_of(numbers | flows::fold(10, subtract)), 1);
  EXPECT_EQ(result_of(numbers | flows::reduce(subtract)), -5);
  EXPECT_TRUE(result_of(numbers | flows::any(is_odd)));
  EXPECT_FALSE(result_of(numbers | flows::all(is_odd)));
  EXPECT_EQ(result_of(Flow(flow_of(5)) | flows::single()), 5);
  EXPECT_THROW(result_of(numbers | flows::single()), TooManyElements);
}

TEST(FlowTerminal, OnAnEmptyFlow) {
  const Flow<int> none = flow_of<int>();
  EXPECT_EQ(result_of(none | flows::first_or_null(is_odd)), std::nullopt);
  EXPECT_FALSE(result_of(none | flows::any(is_odd)));
  EXPECT_TRUE(result_of(none | flows::all(is_odd)));
  EXPECT_THROW(result_of(none | flows::first(is_odd)), NoSuchElement);
  EXPECT_THROW(result_of(none | flows::last()), NoSuchElement);
  EXPECT_THROW(result_of(none | flows::single()), NoSuchElement);
  EXPECT_THROW(result_of(none | flows::reduce(std::plus())), NoSuchElement);
}

TEST(FlowTerminal, AStepMayReturnTheTotalThatItWasGiven) {
  const auto append = [](Ints&& total, int element) -> Ints&& {
    total.push_back(element);
    return std::move(total);
  };
  EXPECT_THAT(result_of(flow_of(1, 2) | flows::fold(Ints(), append)), ElementsAre(1, 2));
}

TEST(FlowEmit, IsAllowedFromScopesInAnEqualContext) {
  EXPECT_EQ(story(flow<int>([](Out out) -> Task<> {
              co_await coroutine_scope(with_timeout(1s, out.emit(1)));
              co_await with_context(co_await current_context(), out.emit(2));
            })),
            "1 2 completed");
}

TEST(FlowEmit, FromAnotherCoroutineOrContextIsAMisuse) {
  const auto from_child = [](Out out) {
    return coroutine_scope([&out](Scope& scope) { scope.launch(out.emit(1)); });
  };
  const auto from_pool = [](Out out) { return with_context(dispatchers::cpu(), out.emit(1)); };
  const auto renamed = [](Out out) {
    return with_context(CoroutineName("other"), out.emit_all(flow_of(1)));
  };
  const auto is_refused = testing::StartsWith("a flow emitted from another coroutine");
  EXPECT_THAT(story(flow<int>(from_child)), is_refused);
  EXPECT_THAT(story(flow<int>(from_pool)), is_refused);
  EXPECT_THAT(story(flow<int>(renamed)), is_refused);
}

TEST(FlowEmit, AfterTheCollectorHasFailedOrStoppedIsAMisuse) {
  const Flow<int> stubborn = flow<int>([](Out out) -> Task<> {
    static_cast<void>(co_await outcome_of(out.emit(1)));
    co_await out.emit(2);
  });
  EXPECT_THAT(story(stubborn | flows::on_each([](int) { throw std::runtime_error("full"); })),
              HasSubstr("after its collector had failed"));
  EXPECT_THAT(story(stubborn | flows::take(1)), HasSubstr("1 a flow emitted after"));
}

TEST(FlowEmit, IsAllowedAfterAnInnerFlowHasFailed) {
  EXPECT_EQ(story(flow<int>([](Out out) -> Task<> {
              static_cast<void>(co_await outcome_of(out.emit_all(breaking())));
              co_await out.emit(2);
            })),
            "1 2 completed");
}

}  // namespace
}  // namespace galpi::flow_tests
