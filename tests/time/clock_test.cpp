#include <gmock/gmock.h>

#include <chrono>
#include <limits>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <galpi/test.hpp>

namespace clock_tests {

using namespace galpi;
using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr Duration second = 1s;
constexpr Duration forever = Duration::forever();

static_assert(second + 500ms == 1500ms && 500ms + second == 1500ms && second - 1ms == 999ms);
static_assert(second * 3 == 3s && 0.5 * second == 500ms && second / 4 == 250ms);
static_assert(second / 0.5 == 2s && second / 300ms == 3 && second % 300ms == 100ms);
static_assert(second < 2s && 2s > second && second >= 1000ms && second < forever);
static_assert(second - 2s == 0s && second * -1 == 0s);
static_assert(forever + second == forever && forever - second == forever && forever / 2 == forever);
static_assert(Duration(2'000'000h) * 1000 == forever &&
              Duration(2'000'000h) + 2'000'000h == forever);
static_assert(Instant(1s) + second == Instant(2s) && second + Instant(1s) == Instant(2s));
static_assert(Instant(1s) - second == Instant() && Instant(1s) + forever == Instant::max());

/// In milliseconds from now, or -1 if there is no deadline.
Task<long> time_left() {
  const std::optional<Instant> deadline = co_await current_deadline();
  const Instant now = co_await current_time();
  co_return deadline ? static_cast<long>((*deadline - now) / 1ms) : -1;
}

TEST(Clock, ADurationIsNotDividedByZero) {
  EXPECT_THROW(static_cast<void>(second / 0), Misuse);
  EXPECT_THROW(static_cast<void>(second % 0s), Misuse);
}

TEST(Clock, ScalingByADecimalFractionGivesTheNearestNanosecond) {
  EXPECT_EQ(to_string(second * 0.1), "100 ms");
  EXPECT_EQ(to_string(second * 0.3), "300 ms");
  EXPECT_EQ(to_string(1.1 * second), "1100 ms");
  EXPECT_EQ(to_string(second * 3 / 0.3), "10 s");
  EXPECT_EQ(second * 1e30, forever);
  EXPECT_THROW(static_cast<void>(second * std::numeric_limits<double>::quiet_NaN()), Misuse);
}

TEST(Clock, ACleanupsTimerKeepsItsLengthWhenAClosedClockOfAnotherEpochRefusesIt) {
  struct YearAhead final : TimerQueue {
    [[nodiscard]] Instant now() const noexcept override { return TimerQueue::now() + 8760h; }
    void on_earlier_deadline() override {}
  } clock;
  struct Alarm final : Timer {
    void fire(HeldLock& lock, bool /*closed*/) noexcept override {
      const CompletableDeferred<> to_tell = has_fired;
      lock.release();
      to_tell.complete();
    }
    CompletableDeferred<> has_fired;
  } alarm;
  clock.close();
  const auto cleanup = [&] {
    EXPECT_TRUE(alarm.start(clock, 1ms));
    return with_timeout_or_null(10s, alarm.has_fired.await());
  };
  EXPECT_TRUE(run_blocking(non_cancellable(cleanup)));
  alarm.stop();
}

TEST(Clock, DelayUntilEndsAtItsTimeAndOneThatHasPassedDoesNotSuspend) {
  std::vector<std::string> events;
  run_test([&](TestScope& test) -> Task<> {
    const Instant start = co_await current_time();
    auto until_later = delay_until(start + 1.5s);
    co_await delay(1s);
    co_await until_later;
    const Instant end = co_await current_time();
    EXPECT_EQ(end - start, 1500ms);
    test.launch([&] { events.emplace_back("other"); });
    co_await delay_until(start);
    co_await delay_until(Instant::min());
    events.emplace_back("went on");
  });
  EXPECT_THAT(events, ElementsAre("went on", "other"));
}

TEST(Clock, TheLastTimeOfAnyUnitNeverComes) {
  using Hours = std::chrono::time_point<std::chrono::steady_clock, std::chrono::hours>;
  run_test([]() -> Task<> {
    const bool has_come = co_await with_timeout_or_null(1000h, delay_until(Hours::max()));
    EXPECT_FALSE(has_come);
    const long left = co_await with_deadline(Hours::max(), time_left());
    EXPECT_EQ(left, -1);
  });
}

TEST(Deadline, HoldsForAllTheStepsThatShareIt) {
  run_test([](TestScope& test) -> Task<> {
    const Instant deadline = co_await current_time() + 1s;
    co_await with_deadline(deadline, delay(600ms));
    const Result<> late = co_await outcome_of(with_deadline(deadline, delay(600ms)));
    EXPECT_THROW(late.value(), Timeout);
    EXPECT_EQ(test.elapsed(), 1s);
    bool has_run = false;
    const bool in_time = co_await with_deadline_or_null(deadline, [&] { has_run = true; });
    EXPECT_FALSE(in_time || has_run);
  });
}

TEST(Deadline, TheEarliestOneAroundIsCurrent) {
  run_test([]() -> Task<> {
    std::vector<long> left;
    left.push_back(co_await time_left());
    co_await with_timeout(5s, [&](Scope& scope) -> Task<> {
      co_await delay(1s);
      left.push_back(co_await time_left());
      left.push_back(co_await with_timeout(1s, time_left()));
      left.push_back(co_await with_timeout(1h, time_left()));
      left.push_back(co_await scope.async(time_left()).await());
      left.push_back(std::get<1>(co_await when_all(time_left(), time_left())));
    });
    left.push_back(co_await time_left());
    EXPECT_THAT(left, ElementsAre(-1, 4000, 1000, 4000, 4000, 4000, -1));
  });
}

TEST(Deadline, OneThatCannotCancelTheCallerIsNotCurrent) {
  run_test([](TestScope& test) -> Task<> {
    std::vector<long> left;
    co_await with_timeout(5s, [&]() -> Task<> {
      left.push_back(co_await non_cancellable(time_left()));
      left.push_back(co_await non_cancellable(with_timeout(9s, time_left())));
      left.push_back(co_await test.async(time_left()).await());
    });
    EXPECT_THAT(left, ElementsAre(-1, 9000, -1));
  });
}

TEST(Deadline, AVirtualOneIsToldOnTheRealClockOfAPool) {
  const ThreadPool pool(1);
  run_test([&](TestScope& test) -> Task<> {
    co_await with_timeout(1000h, [&](Scope& scope) {
      const Deferred<long> left = scope.async(pool.dispatcher(), time_left());
      while (!left.is_completed()) std::this_thread::yield();
      EXPECT_GT(left.get_completed() * 1ms, 999h);
      EXPECT_LE(left.get_completed() * 1ms, 1000h);
    });
    EXPECT_THROW(test.background_scope().note_deadline(Instant()), Misuse);
  });
}

TEST(Deadline, LosesNoElementInAnySchedule) {
  explore(
      {.schedules = 200, .has_failed = testing::Test::HasFailure}, [](TestScope& test) -> Task<> {
        const Channel<int> channel(1);
        const Instant tie = co_await current_time() + 1s;
        std::optional<int> received;
        const Job receiver = test.launch(
            [&]() -> Task<> { received = co_await with_deadline_or_null(tie, channel.receive()); });
        test.may_cancel(receiver);
        co_await delay_until(tie);
        co_await channel.send(7);
        co_await receiver.join();
        EXPECT_NE(received.has_value(), !channel.is_empty());
      });
}

}  // namespace clock_tests
