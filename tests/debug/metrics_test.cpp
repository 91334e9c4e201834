#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include <galpi/test.hpp>

#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

DispatcherMetrics metrics_of(const Dispatcher& dispatcher) {
  return runtime_metrics().of(dispatcher);
}

/// Holds one thread of a dispatcher for as long as it lives.
class Blockage {
 public:
  Blockage(Scope& scope, const Dispatcher& dispatcher) {
    std::promise<void> begun;
    const std::future<void> has_begun = begun.get_future();
    scope.launch(dispatcher, [begun = std::move(begun), end = end_.get_future()]() mutable {
      begun.set_value();
      end.wait();
    });
    has_begun.wait();
  }
  Blockage(const Blockage&) = delete;
  ~Blockage() { end_.set_value(); }

 private:
  std::promise<void> end_;
};

/// For what depends on nobody having asked for metrics yet, or would spoil them for other tests.
template <class Checks>
void expect_in_new_process(const Checks& checks) {
  die_in_a_new_process();
  const auto check_and_leave = [&] {
    checks();
    std::_Exit(testing::Test::HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(check_and_leave(), testing::ExitedWithCode(0), "");
}

TEST(Metrics, CountEachCoroutineOnceWhereItIsAtPresent) {
  run_test({.virtual_dispatchers = true}, [](TestScope& test) {
    const Dispatcher view = dispatchers::cpu().limited_parallelism(2);
    Scope& scope = test.background_scope();
    scope.launch(dispatchers::cpu(), with_timeout(1h, with_timeout(1h, await_cancellation())));
    scope.launch(*dispatchers::cpu().single_thread(), await_cancellation());
    scope.launch(dispatchers::cpu().immediate(), await_cancellation());
    scope.launch(dispatchers::cpu(), with_context(dispatchers::io(), await_cancellation()));
    scope.launch(view, await_cancellation());
    scope.launch(dispatchers::main(), when_all(await_cancellation(), await_cancellation()));
    EXPECT_EQ(metrics_of(dispatchers::cpu()).queued, 3U);
    EXPECT_EQ(metrics_of(view).queued, 1U);
    test.run_current();

    const RuntimeMetrics metrics = runtime_metrics();
    EXPECT_EQ(metrics.of(dispatchers::cpu()).coroutines, 3U);
    EXPECT_EQ(metrics.of(dispatchers::cpu()).queued, 0U);
    EXPECT_EQ(metrics.of(dispatchers::cpu()).lag, 0ns);
    EXPECT_EQ(metrics.of(dispatchers::io()).coroutines, 1U);
    EXPECT_EQ(metrics.of(view).coroutines, 1U);
    EXPECT_EQ(metrics.of(dispatchers::main()).coroutines, 3U);
  });
}

TEST(Metrics, CountACoroutineThatHasNoJobOnce) {
  run_test({.virtual_dispatchers = true}, [](TestScope& test) {
    const auto ignore = [] { return Continuation<void>(dispatchers::io(), [](Result<>) {}); };
    start_coroutine([]() -> Task<> { co_await delay(1s); }(), ignore());
    start_coroutine([]() -> Task<> { co_await with_timeout(1h, delay(1s)); }(), ignore());
    test.run_current();
    EXPECT_EQ(metrics_of(dispatchers::io()).coroutines, 2U);
    test.advance_until_idle();
    EXPECT_EQ(metrics_of(dispatchers::io()).coroutines, 0U);
  });
}

TEST(Metrics, VirtualTimeIsNeitherLagNorBusyTime) {
  run_test({.virtual_dispatchers = true}, []() -> Task<> {
    const DispatcherMetrics before = metrics_of(dispatchers::cpu());
    co_await with_context(dispatchers::cpu(), delay(1000h));
    const DispatcherMetrics after = metrics_of(dispatchers::cpu());
    EXPECT_EQ(after.turns, before.turns + 2);
    EXPECT_LT(after.busy, 100h);
    EXPECT_LT(after.past_lags.total, 100h);
  });
}

TEST(Metrics, NothingIsLeftCountedWhateverIsCancelled) {
  explore({.schedules = 60}, [](TestScope& test) -> Task<> {
    const auto work = []() -> Task<> {
      EXPECT_GE(metrics_of(dispatchers::cpu()).coroutines, 1U);
      co_await when_all(yield(), with_context(dispatchers::io(), delay(1s)));
    };
    co_await coroutine_scope([&](Scope& scope) {
      test.may_cancel(scope.launch(dispatchers::cpu(), work));
      scope.launch(dispatchers::cpu(), work);
    });
    for (const Dispatcher& dispatcher : {dispatchers::cpu(), dispatchers::io()}) {
      EXPECT_EQ(metrics_of(dispatcher).coroutines, 0U);
      EXPECT_EQ(metrics_of(dispatcher).lag, 0ns);
    }
  });
}

void expect_both_waits_in_the_histogram() {
  const ThreadPool pool(1, "blocked");
  const DispatcherMetrics before = metrics_of(pool.dispatcher());
  CoroutineScope scope;
  Job waiter;
  {
    const Blockage blockage(scope, pool.dispatcher());
    waiter = scope.launch(pool.dispatcher(), [] {});
    block_until([&] { return metrics_of(pool.dispatcher()).lag > 10ms; });
  }
  block_until([&] { return waiter.is_completed(); });
  const DispatcherMetrics after = metrics_of(pool.dispatcher());
  EXPECT_EQ(after.lag, 0ns);
  EXPECT_EQ(after.turns, before.turns + 2);
  EXPECT_EQ(after.past_lags.count, before.past_lags.count + 2);
  EXPECT_LE(after.past_lags.within[2], before.past_lags.within[2] + 1);
  EXPECT_GT(after.past_lags.total, before.past_lags.total + 10ms);
}

TEST(Metrics, AWaitBehindABlockedThreadEndsUpInTheHistogram) {
  // A thread that has just dispatched a lot, as in an earlier test, times only a sample of waits.
  std::thread(expect_both_waits_in_the_histogram).join();
}

TEST(Metrics, ATimerThatItsLoopFiresLateIsLag) {
  run_blocking([](Scope& scope) -> Task<> {
    const Dispatcher loop = *(co_await current_context()).dispatcher();
    const auto before = metrics_of(loop).past_lags.total;
    const Job sleeper = scope.launch(CoroutineStart::undispatched, delay(1ms));
    block_until([&] { return metrics_of(loop).lag > 10ms; });
    co_await sleeper.join();
    EXPECT_GT(metrics_of(loop).past_lags.total, before + 10ms);
  });
}

TEST(Metrics, ShowADispatcherThatWasStuckBeforeTheFirstCall) {
  expect_in_new_process([] {
    ThreadPool pool(1);
    CoroutineScope scope;
    {
      const Blockage blockage(scope, pool.dispatcher());
      scope.launch(pool.dispatcher(), [] {});
      EXPECT_EQ(metrics_of(pool.dispatcher()).queued, 1U);
      block_until([&] { return metrics_of(pool.dispatcher()).lag > 10ms; });
      block_until([&] { return metrics_of(pool.dispatcher()).busy > 10ms; });
    }
    scope.close().join_blocking();
    pool.close();
    const DispatcherMetrics ended = metrics_of(pool.dispatcher());
    EXPECT_EQ(ended.lag, 0ns);
    EXPECT_EQ(metrics_of(pool.dispatcher()).busy, ended.busy);
  });
}

TEST(Metrics, ANestedTurnIsNotAlsoTheOuterOnesBusyTime) {
  static_cast<void>(runtime_metrics());
  run_blocking([](Scope& scope) -> Task<> {
    const Dispatcher loop = *(co_await current_context()).dispatcher();
    scope.launch(dispatchers::unconfined(), [&] {
      const RuntimeMetrics before = runtime_metrics();
      const auto inner = before.of(dispatchers::unconfined()).busy;
      block_until([&] { return metrics_of(dispatchers::unconfined()).busy > inner + 5ms; });
      EXPECT_EQ(metrics_of(loop).busy, before.of(loop).busy);
    });
  });
}

TEST(Metrics, ASampleStandsForWaitsThatAreTooManyToTime) {
  constexpr std::uint64_t count = 100'000;
  const EventLoop loop;
  const DispatcherMetrics before = metrics_of(loop.dispatcher());
  run_blocking([](Scope& scope) {
    for (std::uint64_t left = count; left > 1; --left) scope.launch([] {});
  });
  const DispatcherMetrics after = metrics_of(loop.dispatcher());
  EXPECT_EQ(after.turns - before.turns, count);
  EXPECT_GT(after.past_lags.count - before.past_lags.count, count * 3 / 4);
  EXPECT_LT(after.past_lags.count - before.past_lags.count, count * 5 / 4);
}

TEST(Metrics, ALoopLeavesALongCountToAnotherThread) {
  constexpr std::size_t many = 21'000;
  run_blocking([&](Scope& scope) -> Task<> {
    const Dispatcher loop = *(co_await current_context()).dispatcher();
    const Job crowd = scope.launch(CoroutineStart::undispatched, [&](Scope& inner) {
      for (std::size_t left = many; left > 0; --left) inner.launch(await_cancellation());
    });
    EXPECT_EQ(metrics_of(loop).coroutines, many + 2);
    const Job late = scope.launch(await_cancellation());
    block_until([&] { return metrics_of(loop).coroutines == many + 3; });
    late.cancel();
    co_await crowd.cancel_and_join();
    EXPECT_EQ(metrics_of(loop).coroutines, 1U);
  });
  shutdown();
}

TEST(Metrics, CountersOutliveTheirDispatchersAndAShutdown) {
  const auto turns = [] {
    const RuntimeMetrics all = runtime_metrics();
    const auto found = std::ranges::find(all.dispatchers, "passing", &DispatcherMetrics::name);
    return found == all.dispatchers.end() ? 0 : found->turns;
  };
  const std::uint64_t before = turns();
  for (std::uint64_t round = 1; round <= 3; ++round) {
    run_blocking(ThreadPool(1, "passing").dispatcher(), [] {});
    shutdown();
    EXPECT_EQ(turns(), before + round);
  }
}

TEST(Metrics, KeepNoDispatcherAlive) {
  struct Queueing final : Executor {
    void dispatch(Runnable& runnable, DispatchReason /*reason*/) noexcept override {
      queue.push(runnable);
    }
    RunQueue queue;
  };
  auto executor = std::make_shared<Queueing>();
  {
    CoroutineScope scope(dispatchers::unconfined());
    scope.launch(Dispatcher(executor), [] {});
    EXPECT_EQ(metrics_of(Dispatcher(executor)).queued, 1U);
    executor->queue.pop()->run();
  }
  EXPECT_EQ(executor.use_count(), 1);
}

TEST(Metrics, EndlessNamesShareOneEntry) {
  expect_in_new_process([] {
    const EventLoop loop;
    static_cast<void>(runtime_metrics());
    for (int number = 0; number < 200; ++number) {
      run_blocking(loop.dispatcher().limited_parallelism(1, std::to_string(number)), [] {});
    }
    const RuntimeMetrics metrics = runtime_metrics();
    EXPECT_EQ(metrics.dispatchers.size(), 128U);
    EXPECT_EQ(metrics.dispatchers.front().name, "(other)");
    std::uint64_t turns = 0;
    for (const DispatcherMetrics& each : metrics.dispatchers) turns += each.turns;
    EXPECT_EQ(turns, 200U);
  });
}

TEST(Metrics, CountersNeverGoBackWhileThreadsWorkAndAsk) {
  const ThreadPool pool(3, "stressed");
  std::atomic<bool> is_done = false;
  const auto keep_asking = [&] {
    for (DispatcherMetrics last; !is_done; std::this_thread::yield()) {
      const DispatcherMetrics next = metrics_of(pool.dispatcher());
      EXPECT_GE(next.busy, last.busy);
      EXPECT_GE(next.turns, last.turns);
      EXPECT_GE(next.past_lags.count, last.past_lags.count);
      EXPECT_LE(next.queued, next.coroutines);
      last = next;
    }
  };
  const auto work = [](Scope& scope) -> Task<> {
    scope.launch(dispatchers::unconfined(), yield());
    scope.launch(await_cancellation()).cancel();
    co_await when_all(yield(), when_all([] {}, with_context(dispatchers::io(), yield())));
    static_cast<void>(co_await with_timeout_or_null(50us, delay(50us)));
    run_blocking(dispatchers::cpu().limited_parallelism(1), yield());
  };
  std::thread first(keep_asking);
  std::thread second(keep_asking);
  for (int round = stress_rounds(20); round > 0; --round) {
    run_blocking(pool.dispatcher(), [&](Scope& scope) {
      for (int count = 0; count < 20; ++count) scope.launch(work);
    });
  }
  is_done = true;
  first.join();
  second.join();
  EXPECT_EQ(metrics_of(pool.dispatcher()).coroutines, 0U);
  EXPECT_EQ(metrics_of(pool.dispatcher()).lag, 0ns);
}

TEST(Prometheus, GivesEachFamilyWithItsTypeAndInBaseUnits) {
  const RuntimeMetrics metrics{{{"cpu", 7, 2, 1500us, 90500ms, 12, {{1, 2, 3, 4, 5, 6}, 9, 25s}}}};
  EXPECT_EQ(to_prometheus(metrics), R"(# HELP galpi_coroutines Coroutines that are alive.
# TYPE galpi_coroutines gauge
galpi_coroutines{dispatcher="cpu"} 7
# HELP galpi_queued_coroutines Coroutines that wait for their turn.
# TYPE galpi_queued_coroutines gauge
galpi_queued_coroutines{dispatcher="cpu"} 2
# HELP galpi_current_lag_seconds The longest that a coroutine which is ready has waited so far.
# TYPE galpi_current_lag_seconds gauge
galpi_current_lag_seconds{dispatcher="cpu"} 0.0015
# HELP galpi_busy_seconds_total Time that threads have spent in turns.
# TYPE galpi_busy_seconds_total counter
galpi_busy_seconds_total{dispatcher="cpu"} 90.5
# HELP galpi_turns_total Turns that coroutines have begun.
# TYPE galpi_turns_total counter
galpi_turns_total{dispatcher="cpu"} 12
# HELP galpi_scheduling_lag_seconds How long ready coroutines waited for their turns.
# TYPE galpi_scheduling_lag_seconds histogram
galpi_scheduling_lag_seconds_bucket{dispatcher="cpu",le="0.0001"} 1
galpi_scheduling_lag_seconds_bucket{dispatcher="cpu",le="0.001"} 2
galpi_scheduling_lag_seconds_bucket{dispatcher="cpu",le="0.01"} 3
galpi_scheduling_lag_seconds_bucket{dispatcher="cpu",le="0.1"} 4
galpi_scheduling_lag_seconds_bucket{dispatcher="cpu",le="1"} 5
galpi_scheduling_lag_seconds_bucket{dispatcher="cpu",le="10"} 6
galpi_scheduling_lag_seconds_bucket{dispatcher="cpu",le="+Inf"} 9
galpi_scheduling_lag_seconds_sum{dispatcher="cpu"} 25
galpi_scheduling_lag_seconds_count{dispatcher="cpu"} 9
)");
}

TEST(Prometheus, EscapesNamesAndMergesThoseThatComeOutTheSame) {
  RuntimeMetrics metrics;
  for (const char* name : {"a\"b\\c\nd\t\xc3\xa9", "x\xff", "x\xfe", "\xed\xa0\x80"}) {
    metrics.dispatchers.push_back({name, 1, 0, {}, {}, 0, {}});
  }
  const std::string text = to_prometheus(metrics);
  EXPECT_THAT(text, HasSubstr("galpi_coroutines{dispatcher=\"a\\\"b\\\\c\\nd\t\xc3\xa9\"} 1\n"));
  EXPECT_THAT(text, HasSubstr("galpi_coroutines{dispatcher=\"x\xef\xbf\xbd\"} 2\n"));
  EXPECT_THAT(text, Not(HasSubstr("\xed")));
}

}  // namespace
}  // namespace galpi
