// The metrics and the watchdog see a blocked thread on every kind of dispatcher.

#include <atomic>

#include "places.hpp"

namespace galpi::testing_support {
namespace {

TEST_P(Everywhere, MetricsShowTheGrowingBusyTimeAndLagOfABlockedDispatcher) {
  static_cast<void>(runtime_metrics());
  run([&](Scope& scope) -> Task<> {
    const Dispatcher here = *(co_await current_context()).dispatcher();
    const auto measured = [&] { return runtime_metrics().of(here); };
    const DispatcherMetrics before = measured();
    EXPECT_GE(before.coroutines, 1U);
    EXPECT_GE(before.turns, 1U);
    block_until([&] { return measured().busy > before.busy + 5ms; });
    if (!here.executor().is_serial()) co_return;
    scope.launch([] {});
    EXPECT_EQ(measured().queued, 1U);
    block_until([&] { return measured().lag > 5ms; });
  });
}

TEST_P(Everywhere, TheWatchdogNamesTheDispatcherUnlessThatMayBlock) {
  std::atomic<int> hogs = 0;
  std::atomic<bool> has_seen_sentinel = false;
  std::string reported;
  std::string expected;
  {
    const Watchdog watchdog(2ms, [&](const Stall& stall) {
      const auto* const name = stall.context.get<CoroutineName>();
      if (name && name->name() == "sentinel") has_seen_sentinel = true;
      if (!name || name->name() != "hog") return;
      reported = stall.dispatcher;
      ++hogs;
    });
    // Once a turn that began later has been reported, the hog has been looked at.
    const auto hog = [&] {
      std::jthread([&] {
        run_blocking(CoroutineName("sentinel"),
                     [&] { block_until([&] { return has_seen_sentinel.load(); }); });
      }).join();
    };
    run([&](Scope& scope) -> Task<> {
      expected = (co_await current_context()).executor()->name();
      scope.launch(CoroutineName("hog"), hog);
    });
  }
  const bool may_block = GetParam() == "io" || GetParam() == "test";
  EXPECT_EQ(hogs, may_block ? 0 : 1);
  EXPECT_EQ(reported, may_block ? "" : expected);
}

}  // namespace
}  // namespace galpi::testing_support
