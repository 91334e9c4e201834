#include <atomic>
#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <galpi/galpi.hpp>
#include <galpi/test.hpp>

#include "support/error_reports.hpp"
#include "support/on_exit.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing_support::message_of;

/// Answers "KEY N" at its Nth call, after 10 ms. It takes 5 ms to clean up when it is cancelled.
struct Origin {
  Task<std::string> fetch(const std::string& key) {
    const std::string answer = key + ' ' + std::to_string(++calls);
    ++running;
    const testing_support::OnExit end([this] { --running; });
    const Result<> waited = co_await outcome_of(delay(10ms));
    if (waited.is_cancelled()) co_await non_cancellable(delay(5ms));
    if (key == "bad") throw std::runtime_error(answer);
    co_await unwrap(waited);
    co_return answer;
  }

  int calls = 0;
  int running = 0;
  SingleFlight<std::string, std::string> flights{
      [this](const std::string& key) { return fetch(key); }};
};

TEST(SingleFlight, CallersOfOneKeyShareOneCallAndNothingIsCached) {
  run_test([](TestScope& test) -> Task<> {
    Origin origin;
    std::vector<Deferred<std::string>> callers;
    for (const char* key : {"a", "b", "a"}) {
      callers.push_back(test.async(origin.flights.get(key)));
      co_await delay(3ms);
    }
    EXPECT_EQ(origin.flights.size(), 2U);
    EXPECT_THAT(dump_coroutines(), HasSubstr("a SingleFlight's call"));
    const auto answers = co_await await_all(callers);
    EXPECT_THAT(answers, ElementsAre("a 1", "b 2", "a 1"));
    EXPECT_EQ(origin.flights.size(), 0U);
    const std::string again = co_await origin.flights.get("a");
    EXPECT_EQ(again, "a 3");
  });
}

TEST(SingleFlight, AllGetTheError) {
  run_test([](TestScope& test) -> Task<> {
    Origin origin;
    const auto first = test.async(outcome_of(origin.flights.get("bad")));
    const auto second = co_await outcome_of(origin.flights.get("bad"));
    co_await first.join();
    EXPECT_EQ(message_of(first.get_completed().error()), "bad 1");
    EXPECT_EQ(message_of(second.error()), "bad 1");
    EXPECT_EQ(origin.flights.size(), 0U);
  });
}

TEST(SingleFlight, TheFirstCallerLeavesAtOnceAndTheCallGoesOn) {
  run_test([](TestScope& test) -> Task<> {
    Origin origin;
    const auto second = test.async(origin.flights.get("a"));
    const auto first = co_await with_timeout_or_null(2ms, origin.flights.get("a"));
    EXPECT_FALSE(first);
    EXPECT_EQ(test.elapsed(), 2ms);
    const std::string answer = co_await second.await();
    EXPECT_EQ(answer, "a 1");
  });
}

TEST(SingleFlight, TheLastToLeaveCancelsAndANewcomerStartsAnew) {
  run_test([](TestScope& test) -> Task<> {
    Origin origin;
    const Job last = test.launch(origin.flights.get("a"));
    co_await delay(1ms);
    last.cancel();
    co_await delay(1ms);
    const auto newcomer = test.async(origin.flights.get("a"));
    co_await last.join();
    EXPECT_EQ(test.elapsed(), 6ms);  // It has waited for the cleanup.
    const std::string joined = co_await origin.flights.get("a");
    const std::string started = co_await newcomer.await();
    EXPECT_EQ(started, "a 2");
    EXPECT_EQ(joined, "a 2");
  });
}

TEST(SingleFlight, TheLastToLeaveGetsTheErrorOfACancelledCall) {
  run_test([]() -> Task<> {
    Origin origin;
    const auto result = co_await outcome_of(with_timeout(1ms, origin.flights.get("bad")));
    EXPECT_EQ(message_of(result.error()), "bad 1");
  });
}

struct FlightTag : ContextElement {
  explicit FlightTag(int number) : value(number) {}
  int value;
};

TEST(SingleFlight, TheCallHasItsStartersContextButNoDeadline) {
  run_test([]() -> Task<> {
    SingleFlight<int, int> flights([](int) -> Task<int> {
      const auto deadline = co_await current_deadline();
      EXPECT_FALSE(deadline);
      const Context context = co_await current_context();
      co_return context.get<FlightTag>()->value;
    });
    const int tag = co_await with_context(FlightTag(7), with_timeout(1s, flights.get(0)));
    EXPECT_EQ(tag, 7);
  });
}

TEST(SingleFlight, TheConstructorsContextWins) {
  run_test([]() -> Task<> {
    int tag = 0;
    SingleFlight<int, void> flights(FlightTag(1), [&](int) -> Task<> {
      const Context context = co_await current_context();
      tag = context.get<FlightTag>()->value;
    });
    co_await with_context(FlightTag(2), flights.get(0));
    EXPECT_EQ(tag, 1);
  });
}

TEST(SingleFlight, ACallThatSomethingElseCancelsIsStartedAgainByThoseWhoJoinedIt) {
  run_test([](TestScope& test) -> Task<> {
    int calls = 0;
    SingleFlight<int, int> flights([&](int) -> Task<int> {
      co_await delay(1ms);
      if (++calls == 1) co_await unwind();
      co_return calls;
    });
    const auto joiner = test.async(flights.get(0));
    const auto starter = co_await outcome_of(flights.get(0));
    EXPECT_THROW((void)starter.value(), Abandoned);
    const int answer = co_await joiner.await();
    EXPECT_EQ(answer, 2);
  });
}

TEST(SingleFlight, SurvivesTheEndOfItsStartersLoop) {
  std::atomic<int> calls = 0;
  const CompletableDeferred<> has_started;
  const CompletableDeferred<> has_joined;
  SingleFlight<int, int> flights([&](int) -> Task<int> {
    if (++calls == 1) {
      has_started.complete();
      co_await delay(24h);
    }
    co_return calls.load();
  });
  CoroutineScope elsewhere;
  const auto joiner = elsewhere.async([&](Scope& scope) -> Task<int> {
    co_await has_started.await();
    const auto answer = scope.async(CoroutineStart::undispatched, flights.get(0));
    has_joined.complete();
    co_return co_await answer.await();
  });
  run_blocking([&](Scope& scope) -> Task<> {
    const Job starter = scope.launch(flights.get(0));
    co_await has_joined.await();
    starter.cancel();
  });
  EXPECT_EQ(run_blocking(joiner.await()), 2);
}

TEST(SingleFlight, ACycleOfKeysIsANamedError) {
  for (const int length : {1, 3}) {
    run_test([&](TestScope& test) -> Task<> {
      SingleFlight<int, int> flights([&](int key) -> Task<int> {
        co_await delay(1ms);
        co_return co_await flights.get((key + 1) % length);
      });
      const auto other = test.async(outcome_of(flights.get(length - 1)));
      const auto result = co_await outcome_of(flights.get(0));
      EXPECT_THAT([&] { result.value(); }, ThrowsMessage<Misuse>(HasSubstr("its own key")));
      co_await other.join();
      EXPECT_EQ(flights.size(), 0U);
    });
  }
}

TEST(SingleFlight, CallsMayShareOtherCalls) {
  run_test([]() -> Task<> {
    int calls = 0;
    SingleFlight<int, int> fibonacci([&](int key) -> Task<int> {
      ++calls;
      co_await delay(1ms);
      if (key < 2) co_return key;
      const auto [left, right] = co_await when_all(fibonacci.get(key - 1), fibonacci.get(key - 2));
      co_return left + right;
    });
    const int answer = co_await fibonacci.get(10);
    EXPECT_EQ(answer, 55);
    EXPECT_LT(calls, 30);
  });
}

TEST(SingleFlight, CallersMayOutliveIt) {
  run_test([](TestScope& test) -> Task<> {
    std::optional<SingleFlight<int, int>> flights;
    flights.emplace([](int key) -> Task<int> {
      co_await delay(2ms);
      co_return key;
    });
    const auto caller = test.async(flights->get(4));
    co_await delay(1ms);
    flights.reset();
    const int answer = co_await caller.await();
    EXPECT_EQ(answer, 4);
  });
}

TEST(SingleFlight, NobodyGetsAnothersCancellationInAnySchedule) {
  explore({.schedules = 400, .has_failed = testing::Test::HasFailure},
          [](TestScope& test) -> Task<> {
            Origin origin;
            const auto ask = [&](Duration after) -> Task<> {
              co_await delay(after);
              const auto answer = co_await outcome_of(origin.flights.get("a"));
              const Job self = co_await current_job();
              EXPECT_TRUE(answer.is_success() || (answer.is_cancelled() && self.is_cancelled()));
            };
            co_await coroutine_scope([&](Scope& scope) {
              test.may_cancel(scope.launch(with_timeout_or_null(2ms, ask(0ms))));
              for (const auto after : {2ms, 2ms, 12ms}) test.may_cancel(scope.launch(ask(after)));
            });
            EXPECT_EQ(origin.running, 0);
            EXPECT_EQ(origin.flights.size(), 0U);
          });
}

TEST(SingleFlight, LeavesNothingBehindOnThreads) {
  const int rounds = testing_support::stress_rounds(200);
  std::atomic<int> running = 0;
  SingleFlight<int, std::string> flights([&](int key) -> Task<std::string> {
    ++running;
    const testing_support::OnExit end([&] { --running; });
    co_await delay(key * 50us);
    co_return std::to_string(key);
  });
  const auto ask_often = [&](int caller) -> Task<> {
    for (int round = 0; round < rounds; ++round) {
      const int key = round % 3;
      (void)co_await with_timeout_or_null((round + caller) % 5 * 30us, flights.get(key));
      const std::string answer = co_await flights.get(key);
      EXPECT_EQ(answer, std::to_string(key));
    }
  };
  run_blocking(with_context(dispatchers::cpu(), [&](Scope& scope) {
    for (int caller = 0; caller < 4; ++caller) {
      scope.launch(ask_often(caller));
      scope.launch(dispatchers::unconfined(), ask_often(caller));
    }
  }));
  EXPECT_EQ(running, 0);
  EXPECT_EQ(flights.size(), 0U);
}

TEST(SingleFlight, ACallThatHasOutlastedItsStartersDeadlineTakesNoNewcomers) {
  int calls = 0;
  int timeouts = 0;
  SingleFlight<int, int> flights([&](int key) -> Task<int> {
    if (++calls == 1) co_await await_cancellation();
    co_return key;
  });
  const auto ask = [&]() -> Task<> {
    const std::optional<int> answer = co_await with_timeout_or_null(95ms, flights.get(1));
    if (!answer) ++timeouts;
  };
  run_test([&](TestScope& test) -> Task<> {
    for (int request = 0; request < 100; ++request) {
      test.launch(ask);
      co_await delay(10ms);
    }
  });
  EXPECT_EQ(timeouts, 10);
}

TEST(SingleFlight, ThatHoldsThoughTheStarterLeftBeforeItsDeadline) {
  int calls = 0;
  SingleFlight<int, int> flights([&](int key) -> Task<int> {
    if (++calls == 1) co_await await_cancellation();
    co_return key;
  });
  run_test([&](TestScope& test) -> Task<> {
    const Job starter = test.launch(with_timeout_or_null(100ms, flights.get(1)));
    co_await delay(1ms);
    const Job joiner = test.launch(flights.get(1));
    co_await delay(1ms);
    starter.cancel();
    co_await delay(1s);
    EXPECT_EQ(co_await flights.get(1), 1);
    joiner.cancel();
  });
  EXPECT_EQ(calls, 2);
}

}  // namespace
}  // namespace galpi
