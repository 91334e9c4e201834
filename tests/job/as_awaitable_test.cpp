#include <atomic>
#include <coroutine>
#include <exception>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include <galpi/job/as_awaitable.hpp>
#include <galpi/test/explore.hpp>

#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

/// A coroutine of another library. It starts at once, and its frame lasts as long as this object.
class OtherLibrarysTask {
 public:
  struct promise_type {
    OtherLibrarysTask get_return_object() { return OtherLibrarysTask(*this); }
    static std::suspend_never initial_suspend() { return {}; }
    auto final_suspend() noexcept {
      struct Announce : std::suspend_always {
        static void await_suspend(std::coroutine_handle<promise_type> self) noexcept {
          self.promise().is_done = true;
        }
      };
      return Announce();
    }
    void return_value(std::string value) { ending = std::move(value); }
    void unhandled_exception() { ending = message_of(std::current_exception()); }

    std::string ending;
    std::atomic<bool> is_done{false};
  };

  OtherLibrarysTask(OtherLibrarysTask&& other) noexcept
      : handle_(std::exchange(other.handle_, nullptr)) {}
  ~OtherLibrarysTask() {
    if (handle_) handle_.destroy();
  }

  [[nodiscard]] bool is_done() const { return handle_.promise().is_done; }
  [[nodiscard]] std::string ending() const {
    return is_done() ? handle_.promise().ending : "unfinished";
  }
  [[nodiscard]] std::string await_ending() const {
    while (!is_done()) std::this_thread::yield();
    return ending();
  }

 private:
  explicit OtherLibrarysTask(promise_type& promise)
      : handle_(std::coroutine_handle<promise_type>::from_promise(promise)) {}

  std::coroutine_handle<promise_type> handle_;
};

template <class A>
OtherLibrarysTask await_from_outside(A awaitable) {
  co_await std::move(awaitable);
  co_return "success";
}

Task<> wait_and_clean_up_slowly(EventLog& log) {
  const Result<> ending = co_await outcome_of(await_cancellation());
  co_await non_cancellable(yield());
  log.add("cleaned up");
  co_await unwrap(ending);
}

TEST(AsAwaitable, GivesValuesAndErrorsOfTasksAndDeferreds) {
  const auto body = [](Dispatcher on, Deferred<int> deferred) -> OtherLibrarysTask {
    const std::unique_ptr<int> box =
        co_await as_awaitable(on, give_after(1s, std::make_unique<int>(1)));
    const int value = co_await as_awaitable(on, deferred);
    co_return std::to_string(*box + value);
  };
  run_test([&](TestScope& test) -> Task<> {
    const auto sum = body(test.dispatcher(), test.async(give_after(2s, 2)));
    const auto failed = await_from_outside(as_awaitable(test.dispatcher(), fail_after(1s, "bad")));
    EXPECT_EQ(sum.ending(), "unfinished");
    co_await delay(3s);
    EXPECT_EQ(sum.ending(), "3");
    EXPECT_EQ(failed.ending(), "bad");
  });
}

TEST(AsAwaitable, AStopCancelsATaskButOnlyTheWaitForADeferred) {
  EventLog log;
  stop_source stop;
  run_test([&](TestScope& test) -> Task<> {
    const Dispatcher on = test.dispatcher();
    const Deferred<int> deferred = test.async(give_after(1h, 1));
    const auto of_task =
        await_from_outside(as_awaitable(on, wait_and_clean_up_slowly(log), stop.get_token()));
    const auto of_deferred = await_from_outside(as_awaitable(on, deferred, stop.get_token()));
    co_await delay(1s);
    stop.request_stop();
    const auto late = await_from_outside(as_awaitable(on, delay(1h), stop.get_token()));
    co_await delay(1s);
    EXPECT_THAT((Texts{of_task.ending(), of_deferred.ending(), late.ending()}),
                testing::Each(HasSubstr("was cancelled")));
    EXPECT_EQ(log.events(), Texts{"cleaned up"});
    EXPECT_TRUE(deferred.is_active());
  });
}

TEST(AsAwaitable, DestroyingTheFrameEndsTheJobFirstAndResumesNothing) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    {
      const auto waiting =
          await_from_outside(as_awaitable(test.dispatcher(), wait_and_clean_up_slowly(log)));
      co_await delay(1s);
    }
    log.add("destroyed");
    co_await delay(1s);
  });
  EXPECT_EQ(log.events(), (Texts{"cleaned up", "destroyed"}));
}

TEST(AsAwaitable, ResumesOnTheDispatcherAndSurvivesOneThatIsClosed) {
  const auto body = [](Dispatcher on) -> OtherLibrarysTask {
    const std::thread::id inside =
        co_await as_awaitable(on, [] { return std::this_thread::get_id(); });
    co_return inside == std::this_thread::get_id() ? "same thread" : "another thread";
  };
  auto pool = std::make_unique<ThreadPool>(1);
  const Dispatcher dispatcher = pool->dispatcher();
  EXPECT_EQ(body(dispatcher).await_ending(), "same thread");
  pool.reset();
  EXPECT_THAT(body(dispatcher).await_ending(), HasSubstr("was cancelled"));
}

TEST(AsAwaitable, ALoopOfCallsThatNeedNotWaitNeedsNoStack) {
  const auto body = []() -> OtherLibrarysTask {
    int sum = 0;
    for (int call = 0; call < 20'000; ++call) {
      sum += co_await as_awaitable(dispatchers::unconfined(), [] { return 1; });
    }
    co_return std::to_string(sum);
  };
  EXPECT_EQ(body().ending(), "20000");
}

TEST(AsAwaitableExplored, TheFrameMayBeDestroyedAtAnyStep) {
  explore({.schedules = 100}, [](TestScope& test) -> Task<> {
    const auto waiting = await_from_outside(as_awaitable(test.dispatcher(), yield()));
    for (int step = 0; step < 4; ++step) co_await yield();
    co_await delay(1s);
    EXPECT_EQ(waiting.ending(), "success");
  });
}

TEST(AsAwaitableStress, AStopRacesWithTheEndOfTheJob) {
  for (int round = 0; round < stress_rounds(300); ++round) {
    stop_source stop;
    const auto waiting = await_from_outside(as_awaitable(yield(), stop.get_token()));
    if (round % 2 == 0) stop.request_stop();
    EXPECT_THAT(waiting.await_ending(), testing::AnyOf("success", HasSubstr("was cancelled")));
  }
}

}  // namespace
}  // namespace galpi
