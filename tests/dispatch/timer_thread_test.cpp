// Users' code that a timer sets off holds up no other timer. These tests would hang if it did.

#include <algorithm>
#include <atomic>
#include <vector>

#include <galpi/core/timers.hpp>
#include <galpi/job/try_finally.hpp>
#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

/// It has no clock of its own.
class Forwarding final : public Executor {
  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override {
    base_.executor().dispatch(runnable, reason);
  }

  const Dispatcher base_ = dispatchers::cpu();
};

GALPI_NOINLINE bool has_left(std::thread::id thread) {
  return std::this_thread::get_id() != thread;
}

class Timers : public testing::TestWithParam<std::string> {
 protected:
  ~Timers() override { is_released = true; }

  Dispatcher dispatcher() const {
    if (GetParam() == "pool") return pool.dispatcher();
    if (GetParam() == "io") return dispatchers::io();
    return GetParam() == "custom" ? custom : dispatchers::unconfined();
  }

  void block() {
    ++blocked;
    block_until([this] { return is_released.load(); });
  }

  /// Times out a scope that `prepare` has set up to call block() when it is cancelled.
  template <class Prepare>
  void time_out(Prepare prepare) {
    scope.launch(dispatcher(), [this, prepare]() -> Task<> {
      // If the limit passes before the scope is prepared, the coroutine's own thread would block.
      for (std::atomic<bool> is_armed = false; !is_released; is_armed = false) {
        co_await with_timeout_or_null(5ms, [&](Scope& timed) {
          prepare(timed, is_armed);
          is_armed = true;
          return await_cancellation();
        });
      }
    });
  }

  void block_if(const std::atomic<bool>& is_armed) {
    if (is_armed) block();
  }

  void expect_timers_to_work(int blockers) {
    block_until([&] { return blocked >= blockers; });
    for (const Dispatcher& each :
         {pool.dispatcher(), dispatchers::io(), custom, dispatchers::unconfined()}) {
      run_blocking(each, delay(100us));
      EXPECT_FALSE(run_blocking(each, with_timeout_or_null(100us, await_cancellation())));
    }
  }

  std::atomic<int> blocked = 0;
  std::atomic<bool> is_released = false;
  const Dispatcher custom = make_dispatcher<Forwarding>();
  const ThreadPool pool{1};
  CoroutineScope scope;
};

TEST_P(Timers, GoOnBesideCancellationHandlersThatBlock) {
  for (int index = 0; index < 5; ++index) {
    time_out([this](Scope& timed, const std::atomic<bool>& is_armed) {
      timed.job().invoke_on_cancelling([this, &is_armed] { block_if(is_armed); });
    });
  }
  expect_timers_to_work(5);
}

TEST_P(Timers, GoOnBesideAnUnconfinedCleanupThatBlocks) {
  time_out([this](Scope& timed, const std::atomic<bool>& is_armed) {
    timed.launch(dispatchers::unconfined(),
                 try_finally(await_cancellation(), [this, &is_armed] { block_if(is_armed); }));
  });
  expect_timers_to_work(1);
}

TEST_P(Timers, GoOnBesideUnconfinedCoroutinesThatBlockAfterADelay) {
  for (int index = 0; index < 5; ++index) {
    scope.launch(dispatchers::unconfined(), [this]() -> Task<> {
      // A delay that ends at once goes on on the thread that began it.
      const std::thread::id launcher = std::this_thread::get_id();
      while (!has_left(launcher)) co_await delay(1ms);
      block();
    });
  }
  expect_timers_to_work(5);
}

TEST_P(Timers, ASlowOneIsNotFiredByTheTimerThread) {
  struct Noting final : Timer {
    void fire(HeldLock& lock, bool /*closed*/) noexcept override {
      lock.release();
      is_on_timer_thread = queue->own_thread() == std::this_thread::get_id();
      has_fired = true;
    }

    TimerQueue* queue = nullptr;
    bool is_on_timer_thread = false;
    std::atomic<bool> has_fired = false;
  } timer;
  timer.queue = &dispatcher().executor().timers();
  ASSERT_TRUE(timer.start(*timer.queue, 100us, Timer::Firing::slow));
  block_until([&] { return timer.has_fired.load(); });
  EXPECT_FALSE(timer.is_on_timer_thread);
}

INSTANTIATE_TEST_SUITE_P(, Timers, testing::Values("pool", "io", "custom", "unconfined"),
                         [](const auto& each) { return each.param; });

/// Timers that are all due at once, and whose fire() blocks for a while.
class SlowTimers {
 public:
  SlowTimers(std::size_t count, std::chrono::microseconds each) : timers_(count), each_(each) {
    TimerQueue& queue = pool_.dispatcher().executor().timers();
    for (Sleeping& timer : timers_) {
      timer.owner = this;
      EXPECT_TRUE(timer.start(queue, 5ms, Timer::Firing::slow));
    }
    block_until([&] { return ended_ == count; });
  }

  [[nodiscard]] int most_at_once() const { return most_at_once_; }

 private:
  struct Sleeping final : Timer {
    void fire(HeldLock& lock, bool /*closed*/) noexcept override {
      owner->most_at_once_ = std::max(owner->most_at_once_, ++owner->firing_);  // Under the lock.
      lock.release();
      std::this_thread::sleep_for(owner->each_);
      --owner->firing_;
      ++owner->ended_;
    }

    SlowTimers* owner = nullptr;
  };

  std::vector<Sleeping> timers_;
  const std::chrono::microseconds each_;
  std::atomic<int> firing_ = 0;
  std::atomic<std::size_t> ended_ = 0;
  int most_at_once_ = 0;
  const ThreadPool pool_{1};
};

TEST(TimerHelpers, ShareABacklogOfTimersThatAreEachALittleSlow) {
  EXPECT_GE(SlowTimers(1000, 1ms).most_at_once(), 8);
}

TEST(TimerHelpers, AreLimitedWhileTheyMakeProgress) {
  EXPECT_LE(SlowTimers(400, 60ms).most_at_once(), 80);
}

TEST(TimerHelpers, PassTheLimitIfAllWaitForALaterTimer) {
  constexpr int count = 67;
  std::atomic<int> arrived = 0;
  CoroutineScope scope(dispatchers::unconfined());
  for (int index = 0; index < count; ++index) {
    scope.launch([&]() -> Task<> {
      const std::thread::id launcher = std::this_thread::get_id();
      while (!has_left(launcher)) co_await delay(1ms);
      ++arrived;
      block_until([&] { return arrived == count; });
    });
  }
  block_until([&] { return arrived == count; });
}

TEST(Timeout, CancelsWhileEveryWorkerOfItsPoolIsBlocked) {
  const ThreadPool pool(1);
  EXPECT_FALSE(run_blocking(pool.dispatcher(), with_timeout_or_null(1ms, [](Scope& timed) {
                              block_until([&] { return !timed.job().is_active(); });
                              return await_cancellation();
                            })));
}

}  // namespace
}  // namespace galpi
