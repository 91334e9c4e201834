#include <atomic>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <galpi/test.hpp>

#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi::async_generator_test {
namespace {

using Pulls = std::vector<int>;

AsyncGenerator<int> count_slowly(EventLog& log, int last) {
  const auto ended = log.on_exit("ended");
  for (int number = 1; number <= last; ++number) {
    co_await delay(1s);
    log.add("yield " + std::to_string(number));
    co_yield number;
  }
}

AsyncGenerator<int> count_at_once(int last) {
  for (int number = 1; number <= last; ++number) co_yield number;
}

AsyncGenerator<int> relay(AsyncGenerator<int> inner) {
  while (const std::optional<int> element = co_await inner.next()) co_yield *element;
}

Task<Pulls> drain(AsyncGenerator<int>& generator) {
  Pulls pulls;
  while (const std::optional<int> element = co_await generator.next()) pulls.push_back(*element);
  co_return pulls;
}

Task<std::string> ending_of_next(AsyncGenerator<int>& generator) {
  const auto pulled = co_await outcome_of(generator.next());
  if (!pulled.is_success()) co_return testing_support::ending_of(pulled);
  co_return pulled.value() ? std::to_string(*pulled.value()) : "end";
}

TEST(AsyncGenerator, RunsOnlyWhenPulledAndEndsWhenDropped) {
  EventLog log;
  run_test([&]() -> Task<> {
    AsyncGenerator<int> numbers = count_slowly(log, 3);
    co_await delay(1h);
    log.add("pull");
    log.add(co_await ending_of_next(numbers));
    co_await delay(1h);
    log.add("drop");
    numbers = count_at_once(1);
    for (int pull = 0; pull < 3; ++pull) log.add(co_await ending_of_next(numbers));
  });
  EXPECT_EQ(log.events(), (Texts{"pull", "yield 1", "1", "drop", "ended", "1", "end", "end"}));
}

TEST(AsyncGenerator, MayUseScopesAndThrowsItsErrorOnce) {
  const auto body = []() -> AsyncGenerator<int> {
    const auto [a, b] = co_await when_all(give_after(1s, 1), give_after(1s, 2));
    co_yield a + b;
    co_yield co_await with_context(dispatchers::unconfined(), give_after(0s, 4));
    co_await coroutine_scope([](Scope& scope) { scope.launch(fail_after(1s, "broken")); });
  };
  Texts endings;
  run_test([&]() -> Task<> {
    AsyncGenerator<int> numbers = body();
    for (int pull = 0; pull < 4; ++pull) endings.push_back(co_await ending_of_next(numbers));
  });
  EXPECT_EQ(endings, (Texts{"3", "4", "broken", "end"}));
}

TEST(AsyncGenerator, ATimeoutInsideTheBodyEndsItAndLaterPullsSaySo) {
  EventLog log;
  run_test([&]() -> Task<> {
    AsyncGenerator<int> numbers = count_slowly(log, 3);
    co_await with_timeout_or_null(0s, numbers.next());
    co_await with_timeout(2s, numbers.next());
    co_await with_timeout_or_null(1ms, numbers.next());
    EXPECT_EQ(log.events(), (Texts{"yield 1", "ended"}));
    const std::string ending = co_await ending_of_next(numbers);
    EXPECT_THAT(ending, HasSubstr("cancelled in the middle of an earlier next()"));
  });
}

TEST(AsyncGenerator, RefusesASecondPullerAndOutlivesItsHandleForTheFirst) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    AsyncGenerator<int> numbers = count_slowly(log, 3);
    const auto first = test.async(numbers.next());
    test.run_current();
    std::string ending = co_await ending_of_next(numbers);
    EXPECT_THAT(ending, HasSubstr("already being pulled"));
    numbers = {};
    ending = co_await ending_of_next(numbers);
    EXPECT_THAT(ending, HasSubstr("moved from"));
    const std::optional<int> element = co_await first.await();
    EXPECT_EQ(element, 1);
    EXPECT_EQ(log.events(), (Texts{"yield 1", "ended"}));
  });
}

TEST(AsyncGenerator, AMoveOnlyElementThatNobodyReadsComesBack) {
  const auto boxes = []() -> AsyncGenerator<std::unique_ptr<int>> {
    for (int number = 1;; ++number) co_yield std::make_unique<int>(number);
  };
  run_test([&](TestScope& test) -> Task<> {
    auto generator = boxes();
    co_await test.async(generator.next()).join();
    for (const int expected : {1, 2}) {
      const auto box = co_await generator.next();
      EXPECT_EQ(**box, expected);
    }
  });
}

TEST(AsyncGenerator, AMillionReadyElementsNeedNoStackAndStarveNobody) {
  constexpr int count = 1'000'000;
  int last = 0;
  int last_when_other_ran = count;
  run_blocking([&](Scope& scope) -> Task<> {
    scope.launch([&] { last_when_other_ran = last; });
    AsyncGenerator<int> numbers = count_at_once(count);
    while (const std::optional<int> element = co_await numbers.next()) last = *element;
  });
  EXPECT_EQ(last, count);
  EXPECT_LT(last_when_other_ran, count);
}

TEST(AsyncGenerator, ADeepChainIsPulledAndDroppedWithoutRecursion) {
  AsyncGenerator<int> numbers = count_at_once(2);
  for (int depth = 0; depth < 30'000; ++depth) numbers = relay(std::move(numbers));
  EXPECT_EQ(run_blocking(numbers.next()), 1);
}

TEST(AsyncGenerator, BecomesAFlowThatIsCollectedOnce) {
  EventLog log;
  run_test([&]() -> Task<> {
    const Flow<int> numbers = as_flow(count_slowly(log, 5));
    const Pulls pulls = co_await (numbers | flows::take(2) | flows::to_vector());
    EXPECT_EQ(pulls, (Pulls{1, 2}));
    EXPECT_EQ(log.events(), (Texts{"yield 1", "yield 2", "ended"}));
    const auto again = co_await outcome_of(numbers | flows::to_vector());
    EXPECT_THAT(testing_support::ending_of(again), HasSubstr("collected only once"));
  });
}

TEST(AsyncGenerator, PullsAFlowOneElementAtATimeAndCancelsItWhenDropped) {
  EventLog log;
  run_test([&]() -> Task<> {
    AsyncGenerator<int> numbers = as_flow(count_slowly(log, 5)) | flows::to_generator();
    log.add(co_await ending_of_next(numbers));
    co_await delay(1h);
    log.add(co_await with_timeout(2s, ending_of_next(numbers)));
    numbers = {};
    log.add("dropped");
  });
  EXPECT_EQ(log.events(), (Texts{"yield 1", "1", "yield 2", "2", "ended", "dropped"}));
}

TEST(AsyncGenerator, GivesAFlowsErrorAfterItsElements) {
  const auto failing = flow<int>([](FlowCollector<int>& out) -> Task<> {
    co_await out.emit(1);
    throw std::runtime_error("broken");
  });
  Texts endings;
  run_test([&]() -> Task<> {
    AsyncGenerator<int> numbers = failing | flows::to_generator();
    for (int pull = 0; pull < 3; ++pull) endings.push_back(co_await ending_of_next(numbers));
  });
  EXPECT_EQ(endings, (Texts{"1", "broken", "end"}));
}

TEST(AsyncGenerator, SaysWhenAFlowNeedsADispatcherThatLasts) {
  AsyncGenerator<int> numbers = as_flow(count_at_once(3)) | flows::to_generator();
  EXPECT_EQ(run_blocking(ending_of_next(numbers)), "1");
  EXPECT_THAT(run_blocking(ending_of_next(numbers)), HasSubstr("give it a dispatcher that lasts"));
  numbers = as_flow(count_at_once(3)) | flows::to_generator(dispatchers::cpu());
  EXPECT_EQ(run_blocking(ending_of_next(numbers)), "1");
  EXPECT_EQ(run_blocking(ending_of_next(numbers)), "2");
}

TEST(AsyncGeneratorExplored, ACancelledPullerLeavesNoFrameBehind) {
  explore({.schedules = 200}, [](TestScope& test) -> Task<> {
    auto& log = test.make<EventLog>();
    const Job puller = test.launch([&]() -> Task<> {
      AsyncGenerator<int> numbers = relay(as_flow(count_slowly(log, 2)) | flows::to_generator());
      const Pulls pulls = co_await drain(numbers);
      EXPECT_EQ(pulls, (Pulls{1, 2}));
    });
    test.may_cancel(puller);
    co_await puller.join();
    const Texts events = log.events();
    EXPECT_TRUE(events.empty() || events.back() == "ended");
  });
}

TEST(AsyncGeneratorStress, PassesBetweenThreadsAndIsCancelledFromAnother) {
  run_blocking([](Scope& scope) -> Task<> {
    for (int round = 0; round < stress_rounds(200); ++round) {
      AsyncGenerator<int> numbers = as_flow(count_at_once(3)) | flows::to_generator();
      const std::optional<int> first = co_await with_context(dispatchers::cpu(), numbers.next());
      EXPECT_EQ(first, 1);
      co_await scope.async(dispatchers::cpu(), numbers.next()).cancel_and_join();
      const std::string second = co_await ending_of_next(numbers);
      EXPECT_THAT(second, testing::AnyOf("2", HasSubstr("cancelled in the middle")));
    }
  });
}

}  // namespace
}  // namespace galpi::async_generator_test
