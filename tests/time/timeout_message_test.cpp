// What a Timeout and an Abandoned say. Lines are counted from `here`.

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <source_location>
#include <string>

#include <galpi/test.hpp>

#include "support/error_reports.hpp"
#include "support/places.hpp"

namespace timeout_message_tests {

using namespace galpi;
using namespace std::chrono_literals;
using testing::StartsWith;
using Here = std::source_location;

template <class F>
std::string failure_of(const Here& here, const F& body) {
  std::string message;
  run_test([&]() -> Task<> {
    const auto outcome = co_await outcome_of(coroutine_scope(body));
    message = testing_support::message_of(outcome.error());
  });
  return testing_support::with_relative_lines(message, here);
}

TEST(TimeoutMessage, NamesTheLimitAndTheCallsThatWaited) {
  const Here here = Here::current();
  const auto query = []() -> Task<> { co_await delay(1h); };
  const auto load = [&]() -> Task<> { co_await with_timeout(1min, query); };
  const auto handle = [&] { return with_timeout(2s, load); };
  EXPECT_EQ(failure_of(here, handle),
            "timed out after 2 s (limit set at +3) while waiting for a delay of " + to_string(1h) +
                " at +1, called from +2");
}

TEST(TimeoutMessage, FollowsAChildOnceTheBodyHasEnded) {
  const Here here = Here::current();
  const auto child = []() -> Task<> { co_await await_cancellation(); };
  const auto body = [&](Scope& scope) { scope.launch(child); };
  const auto handle = [&]() -> Task<> {
    co_await with_deadline(co_await current_time() + 1s, body);
  };
  EXPECT_EQ(
      failure_of(here, handle),
      "timed out at the deadline (set at +4) while waiting for cancellation at +1, called from +2");
}

TEST(TimeoutMessage, LooksIntoAWhenAll) {
  const Here here = Here::current();
  const auto stuck = []() -> Task<> { co_await await_cancellation(); };
  const auto both = [&]() -> Task<> { co_await when_all(delay(1ms), stuck()); };
  const auto handle = [&] { return with_timeout(1s, both); };
  EXPECT_EQ(failure_of(here, handle),
            "timed out after 1 s (limit set at +3) while waiting for cancellation at +1, called "
            "from +2");
}

TEST(TimeoutMessage, NamesALineOnceIfItMadeTheJobThatItAwaits) {
  const Here here = Here::current();
  const auto join = [](Scope& scope) -> Task<> { co_await scope.launch(delay(1h)).join(); };
  const auto load = [&]() -> Task<> { co_await coroutine_scope(join); };
  const auto handle = [&] { return with_timeout(1s, load); };
  EXPECT_EQ(failure_of(here, handle),
            "timed out after 1 s (limit set at +3) while waiting for the job made at +1, called "
            "from +2");
}

TEST(TimeoutMessage, IsWholeIfTheThreadWasBlockedWhenTimeRanOut) {
  run_blocking([](Scope& scope) -> Task<> {
    const auto limited = scope.async(CoroutineStart::undispatched,
                                     outcome_of(with_timeout(1ms, await_cancellation())));
    scope.launch(delay(2ms)).join_blocking();
    co_await limited.join();
    EXPECT_THAT(testing_support::message_of(limited.get_completed().error()),
                testing::HasSubstr(") while "));
  });
}

TEST(TimeoutMessage, SaysThatBusyWorkWasRunning) {
  const auto compute = []() -> Task<> {
    for (;;) co_await ensure_active();
  };
  EXPECT_THAT([&] { run_blocking(with_timeout(5ms, compute)); },
              testing::ThrowsMessage<Timeout>(testing::HasSubstr(") while running")));
}

TEST(TimeoutMessage, ALimitOfZeroHasNoWait) {
  const Here here = Here::current();
  const auto handle = [] { return with_timeout(0s, yield()); };
  EXPECT_EQ(failure_of(here, handle), "timed out after " + to_string(0s) + " (limit set at +1)");
}

TEST(TimeoutMessage, AFlowsTimeoutNamesItsUpstream) {
  const Here here = Here::current();
  const auto emit = [](FlowCollector<int>& /*out*/) -> Task<> { co_await await_cancellation(); };
  const auto collect = [&] { return flow<int>(emit) | flows::timeout(1s) | flows::collect(); };
  EXPECT_EQ(failure_of(here, collect),
            "timed out after 1 s (limit set at +2) while waiting for cancellation at +1");
}

TEST(AbandonedMessage, NamesTheLimitThatCancelledTheJobAndTheLineThatAwaitedIt) {
  Deferred<> result;
  const Here here = Here::current();
  const auto start = [&](Scope& scope) { result = scope.async(delay(1h)); };
  const auto handle = [&]() -> Task<> {
    co_await with_timeout_or_null(1s, start);
    co_await with_timeout(1s, result.await());
  };
  EXPECT_EQ(failure_of(here, handle),
            "the awaited job was cancelled: timed out after 1 s (limit set at +3) (awaited at +4)");
}

TEST(TimeoutMessage, IsMadeSafelyWhileTheBodyMovesOnOtherThreads) {
  const auto restless = [](Scope& scope) -> Task<> {
    for (;;) {
      scope.launch(delay(10us));
      co_await with_context(dispatchers::io(), with_timeout_or_null(20us, await_cancellation()));
      co_await when_all(yield(), when_all(delay(5us), yield()));
    }
  };
  std::atomic<int> timeouts = 0;
  run_blocking(dispatchers::cpu(), [&](Scope& scope) {
    for (int worker = 0; worker < 4; ++worker) {
      scope.launch([&]() -> Task<> {
        for (int round = 0; round < 200; ++round) {
          const Result<> outcome = co_await outcome_of(with_timeout((1 + round) * 3us, restless));
          EXPECT_THAT(testing_support::message_of(outcome.error()), StartsWith("timed out after"));
          ++timeouts;
        }
      });
    }
  });
  EXPECT_EQ(timeouts, 800);
}

}  // namespace timeout_message_tests
