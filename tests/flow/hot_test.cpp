// State flows and shared flows. The conformance cases cover the rules of one thread.

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <thread>

#include "helpers.hpp"
#include "support/joining_thread.hpp"
#include "support/stress.hpp"

namespace galpi::flow_tests {
namespace {

Task<> append_to(Ints& seen, Flow<int> source, Duration pause = {}) {
  co_await (source | flows::collect([&](int element) {
              seen.push_back(element);
              return delay(pause);
            }));
}

/// Subscribes and leaves for ever, by stopping and by being cancelled. `largest_step` bounds the
/// difference between the elements of one visit.
Task<> come_and_go(Flow<int> source, int largest_step) {
  for (std::size_t visit = 0;; ++visit) {
    Ints seen;
    co_await coroutine_scope([&](Scope& scope) -> Task<> {
      const Job job = scope.launch(append_to(seen, source | flows::take(1 + visit % 3)));
      co_await yield();
      if (visit % 2 == 0) job.cancel();
    });
    for (std::size_t index = 1; index < seen.size(); ++index) {
      EXPECT_THAT(seen[index] - seen[index - 1],
                  testing::AllOf(testing::Gt(0), testing::Le(largest_step)));
    }
  }
}

Task<> until_count_is(StateFlow<std::size_t> count, std::size_t wanted) {
  co_await (count | flows::first([wanted](std::size_t now) { return now == wanted; }));
}

TEST(StateFlow, CompareAndSetNeedsAnEqualValue) {
  const MutableStateFlow<std::string> state("a");
  const StateFlow<std::string> view = state.as_state_flow();
  EXPECT_FALSE(state.compare_and_set("b", "c"));
  EXPECT_EQ(view.value(), "a");
  EXPECT_TRUE(state.compare_and_set("a", "c"));
  EXPECT_EQ(view.value(), "c");
}

TEST(StateFlow, UpdateStartsAgainIfTheValueChangesAndLeavesItIfItThrows) {
  const MutableStateFlow<int> state(1);
  state.update([&](int value) {
    state.set(10);
    return value + 1;
  });
  EXPECT_EQ(state.value(), 11);
  EXPECT_THROW(state.update([](int) -> int { throw Abandoned("no"); }), Abandoned);
  EXPECT_EQ(state.value(), 11);
}

TEST(StateFlow, AnUnconfinedSubscriberMaySetIt) {
  const MutableStateFlow<int> state(0);
  CoroutineScope scope(dispatchers::unconfined());
  scope.launch(state | flows::collect([&](int value) {
                 if (value % 2 != 0) state.set(value + 1);
               }));
  state.set(1);
  EXPECT_EQ(state.value(), 2);
  EXPECT_EQ(state.subscription_count().value(), 1);
}

TEST(StateFlow, LosesNoUpdateAndNoFinalValueAcrossThreads) {
  const int each = stress_rounds(2'000);
  const MutableStateFlow<int> state(0);
  const ThreadPool pool(2);
  run_blocking(pool.dispatcher(), [&](Scope& scope) -> Task<> {
    const auto is_early = [&](int value) { return value < 2 * each; };
    std::vector<Job> stayers;
    for (int subscriber = 0; subscriber < 3; ++subscriber) {
      stayers.push_back(scope.launch(state | flows::take_while(is_early) | flows::collect()));
      scope.launch(come_and_go(state, 2 * each));
    }
    const auto count_up = [&] {
      for (int step = 0; step < each; ++step) {
        state.update([](int value) { return value + 1; });
        if (step % 64 == 0) std::this_thread::yield();
      }
    };
    const testing_support::JoiningThread one(count_up);
    const testing_support::JoiningThread other(count_up);
    for (const Job& stayer : stayers) co_await stayer.join();
    scope.job().cancel_children();
  });
  EXPECT_EQ(state.value(), 2 * each);
  EXPECT_EQ(state.subscription_count().value(), 0);
}

TEST(SharedFlow, ResettingTheReplayCacheTakesNothingFromSubscribers) {
  Ints seen;
  run_test([&](TestScope& test) -> Task<> {
    const MutableSharedFlow<int> shared(2);
    for (const int element : {1, 2, 3}) co_await shared.emit(element);
    EXPECT_THAT(shared.as_shared_flow().replay_cache(), ElementsAre(2, 3));
    test.background_scope().launch(append_to(seen, shared, 10ms));
    co_await delay(5ms);
    shared.reset_replay_cache();
    EXPECT_THAT(shared.replay_cache(), IsEmpty());
    co_await delay(20ms);
  });
  EXPECT_THAT(seen, ElementsAre(2, 3));
}

TEST(SharedFlow, ACancelledPublisherWithdrawsFromThoseWhoHaveNotTakenItsElement) {
  Ints quick;
  Ints slow;
  run_test([&](TestScope& test) -> Task<> {
    const MutableSharedFlow<int> shared;
    test.background_scope().launch(append_to(quick, shared));
    test.background_scope().launch(append_to(slow, shared, 10ms));
    co_await until_count_is(shared.subscription_count(), 2);
    co_await shared.emit(1);
    const Job withdrawn = test.launch(shared.emit(2));
    const Job waiting = test.launch(shared.emit(3));
    co_await delay(5ms);
    withdrawn.cancel();
    co_await waiting.join();
    EXPECT_EQ(test.elapsed(), 10ms);
  });
  EXPECT_THAT(quick, ElementsAre(1, 2, 3));
  EXPECT_THAT(slow, ElementsAre(1, 3));
}

TEST(SharedFlow, KeepsNoElementThatNobodyCanGet) {
  const auto element = std::make_shared<int>();
  const MutableSharedFlow<std::shared_ptr<int>> shared(1, 8);
  for (int round = 0; round < 5; ++round) EXPECT_TRUE(shared.try_emit(element));
  EXPECT_EQ(element.use_count(), 2);
}

TEST(SharedFlow, DroppingWithoutABufferIsAMisuse) {
  EXPECT_THROW(MutableSharedFlow<int>(0, 0, BufferOverflow::drop_oldest), Misuse);
}

TEST(SharedFlow, GivesStayersEveryElementWhileOthersComeAndGo) {
  const int count = stress_rounds(600);
  const ThreadPool pool(2);
  for (const auto& [replay, extra] : {std::pair(0U, 0U), {1, 0}, {2, 3}}) {
    const MutableSharedFlow<int> shared(replay, extra);
    std::array<Ints, 2> seen;
    run_blocking(pool.dispatcher(), [&](Scope& scope) -> Task<> {
      const Flow<int> all = shared | flows::take(static_cast<std::size_t>(count));
      const Job one = scope.launch(append_to(seen[0], all));
      const Job other = scope.launch(dispatchers::io(), append_to(seen[1], all));
      co_await until_count_is(shared.subscription_count(), 2);
      scope.launch(come_and_go(shared, 1));
      scope.launch(dispatchers::io(), come_and_go(shared, 1));
      for (int element = 0; element < count; ++element) co_await shared.emit(element);
      co_await one.join();
      co_await other.join();
      scope.job().cancel_children();
    });
    for (const Ints& elements : seen) {
      EXPECT_EQ(std::ssize(elements), count);
      EXPECT_EQ(std::ranges::adjacent_find(elements, std::greater_equal()), elements.end());
    }
    EXPECT_EQ(shared.subscription_count().value(), 0);
  }
}

TEST(SharedFlow, PublishersThatAreCancelledAcrossThreadsHoldNobodyUp) {
  const int count = stress_rounds(400);
  const ThreadPool pool(2);
  for (const std::size_t extra : {0U, 1U}) {
    const MutableSharedFlow<int> shared(0, extra);
    Ints seen;
    run_blocking(pool.dispatcher(), [&](Scope& scope) -> Task<> {
      const Flow<int> evens = shared | flows::filter([](int element) { return element % 2 == 0; });
      const Job subscriber = scope.launch(
          dispatchers::io(), append_to(seen, evens | flows::take(static_cast<std::size_t>(count))));
      co_await until_count_is(shared.subscription_count(), 1);
      for (int round = 0; round < count; ++round) {
        const Job odd = scope.launch(CoroutineStart::undispatched, shared.emit(1));
        scope.launch([odd] { odd.cancel(); });
        co_await shared.emit(2 * round);
      }
      co_await subscriber.join();
    });
    EXPECT_EQ(std::ssize(seen), count);
    EXPECT_EQ(std::ranges::adjacent_find(seen, std::greater_equal()), seen.end());
  }
}

TEST(Sharing, WhileSubscribedNeverRunsTheUpstreamTwiceAtOnce) {
  const ThreadPool pool(2);
  std::atomic<int> running = 0;
  std::atomic<int> next = 0;
  const Flow<int> upstream = flow<int>([&](Out out) -> Task<> {
    EXPECT_EQ(++running, 1);
    const OnExit stopped([&] { --running; });
    for (;;) {
      co_await out.emit(++next);
      co_await yield();
    }
  });
  CoroutineScope owner(pool.dispatcher());
  const StateFlow<int> state =
      upstream | flows::state_in(owner, SharingStarted::while_subscribed(), 0);
  for (int visit = 0; visit < stress_rounds(200); ++visit) {
    const int before = state.value();
    EXPECT_GT(run_blocking(Flow(state) | flows::drop(1) | flows::first()), before);
  }
}

}  // namespace
}  // namespace galpi::flow_tests
