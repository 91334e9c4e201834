// Where an event loop's timers come among its other work.

#include <memory>
#include <stdexcept>
#include <string>

#include <galpi/dispatch/detail/loop_clock.hpp>
#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

class ManualClock final : public detail::LoopClock {
 public:
  [[nodiscard]] Instant now() const noexcept override { return time; }

  void sleep_until(Instant deadline) override {
    if (deadline == Instant::max()) throw std::logic_error("the loop would sleep for ever");
    time = deadline + oversleep;
  }

  Instant time;
  std::chrono::milliseconds oversleep{0};
};

class LoopTimers : public ::testing::Test {
 protected:
  LoopTimers() { detail::LoopClock::install(loop_, clock_); }

  Task<> two_steps_after(Duration wait, std::string name) {
    co_await delay(wait);
    log_.add(name + "1");
    co_await yield();
    log_.add(name + "2");
  }

  std::shared_ptr<ManualClock> clock_ = std::make_shared<ManualClock>();
  EventLoop loop_;
  EventLog log_;
};

TEST_F(LoopTimers, ThoseDueTogetherAllComeBeforeWhatTheyQueue) {
  run_blocking([&](Scope& scope) {
    scope.launch(two_steps_after(20ms, "a"));
    scope.launch(two_steps_after(20ms, "b"));
    scope.launch(two_steps_after(21ms, "c"));
  });
  EXPECT_EQ(log_.events(), (Texts{"a1", "b1", "a2", "b2", "c1", "c2"}));
}

TEST_F(LoopTimers, ALateWakeUpMakesThemDueTogether) {
  clock_->oversleep = 5ms;
  run_blocking([&](Scope& scope) {
    scope.launch(two_steps_after(21ms, "b"));
    scope.launch(two_steps_after(20ms, "a"));
  });
  EXPECT_EQ(log_.events(), (Texts{"a1", "b1", "a2", "b2"}));
}

TEST_F(LoopTimers, AViewOfTheLoopHasTheSameOrder) {
  run_blocking(loop_.dispatcher().limited_parallelism(1), [&](Scope& scope) {
    scope.launch(two_steps_after(20ms, "a"));
    scope.launch(two_steps_after(20ms, "b"));
  });
  EXPECT_EQ(log_.events(), (Texts{"a1", "b1", "a2", "b2"}));
}

TEST_F(LoopTimers, OnABusyLoopTheyGoBehindWhatIsReady) {
  run_blocking([&](Scope& scope) -> Task<> {
    scope.launch(CoroutineStart::undispatched, two_steps_after(10ms, "a"));
    scope.launch(CoroutineStart::undispatched, two_steps_after(20ms, "b"));
    scope.launch(two_steps_after(0ms, "ready"));
    clock_->time += 30ms;
    co_await yield();
    log_.add("yielded");
  });
  EXPECT_EQ(log_.events(), (Texts{"ready1", "yielded", "a1", "b1", "ready2", "a2", "b2"}));
}

TEST_F(LoopTimers, OneThatIsWithdrawnBeforeItsTurnDoesNothing) {
  const bool in_time = run_blocking(with_timeout_or_null(10ms, [&]() -> Task<> {
    clock_->time += 30ms;
    co_await yield();
  }));
  EXPECT_TRUE(in_time);
}

TEST_F(LoopTimers, ALongQueueHoldsThemUpForAboutOneRound) {
  constexpr int spinners = 200;
  int turns = 0;
  run_blocking([&](Scope& scope) -> Task<> {
    for (int i = 0; i < spinners; ++i) {
      scope.launch([&]() -> Task<> {
        for (;;) {
          if (++turns == spinners) clock_->time += 10ms;
          co_await yield();
        }
      });
    }
    co_await delay(10ms);
    scope.job().cancel_children();
  });
  EXPECT_LT(turns, 2 * spinners + 20);
}

TEST_F(LoopTimers, WhatTheyWakeCannotKeepThemAheadOfTheQueue) {
  constexpr int most_ticks = 20;
  int ticks = 0;
  bool has_had_turn = false;
  const auto compute = [&]() -> Task<> {
    while (!has_had_turn) co_await ensure_active();
  };
  const auto tick = [&](Scope& scope) -> Task<> {
    while (!has_had_turn && ticks < most_ticks) {
      co_await delay(1ms);
      if (ticks++ == 0) scope.launch([&] { has_had_turn = true; });
      clock_->time += 2ms;
      scope.launch(CoroutineStart::undispatched, compute);
    }
  };
  run_blocking([&](Scope& scope) {
    scope.launch(tick);
    scope.launch(tick);
  });
  EXPECT_LT(ticks, most_ticks);
}

TEST(LoopClock, IsRefusedInsideATest) {
  const auto install = [] { detail::LoopClock::install(EventLoop(), nullptr); };
  EXPECT_THAT(thrown_by([&] { run_test(install); }), names_misuse("inside run_test"));
}

}  // namespace
}  // namespace galpi
