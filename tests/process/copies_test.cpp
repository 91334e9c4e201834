// Channels and jobs between the program's galpi and a plug-in's.

#include "plugins/library.hpp"
#include "plugins/plugin.hpp"
#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

class TwoCopies : public testing::Test {
 protected:
  const Library library{FIRST_PLUGIN};
  const Plugin& plugin = plugin_in(library);
};

TEST_F(TwoCopies, AChannelLosesNothing) {
  const int count = stress_rounds(200'000);
  const Channel<int> channel(unlimited);
  std::thread sender([&] { plugin.send_ones(channel, count); });
  for (int received = 0; received < count;) received += channel.try_receive().value_or(0);
  sender.join();
  EXPECT_EQ(channel.try_receive(), std::nullopt);
}

TEST_F(TwoCopies, ACancelledReceiverPutsItsElementBackInTheRightChannel) {
  for (const Channel<int>& channel : {Channel<int>(), plugin.make_channel()}) {
    run_blocking([&](Scope& scope) {
      const Job receiver = scope.launch(CoroutineStart::undispatched, plugin.receive_one(channel));
      ASSERT_EQ(channel.try_send(7), ChannelStatus::ok);
      receiver.cancel();
    });
    EXPECT_EQ(channel.try_receive(), 7);
  }
}

TEST_F(TwoCopies, ThePluginLaunchesInTheHostsScope) {
  const int sum = run_blocking(dispatchers::cpu(), [&](Scope& scope) -> Task<int> {
    std::vector<Deferred<int>> results;
    results.reserve(1000);
    while (results.size() < 1000) results.push_back(plugin.double_later(scope, 1));
    int total = 0;
    for (const Deferred<int>& result : results) total += co_await result.await();
    co_return total;
  });
  EXPECT_EQ(sum, 2000);
}

TEST_F(TwoCopies, TheHostDumpsCancelsAndJoinsThePluginsJob) {
  const Job job = plugin.wait_on_own_pool();
  EXPECT_THAT(dump_coroutines(), HasSubstr("plugin.cpp"));
  job.cancel();
  job.join_blocking();
  EXPECT_EQ(ending_of(job), "cancelled");
}

TEST_F(TwoCopies, TheHostsMetricsCountThePluginsCoroutines) {
  run_blocking([&](Scope& scope) -> Task<> {
    const Dispatcher loop = *(co_await current_context()).dispatcher();
    const std::size_t before = runtime_metrics().of(loop).coroutines;
    const Deferred<int> result = plugin.double_later(scope, 1);
    EXPECT_EQ(runtime_metrics().of(loop).coroutines, before + 1);
    co_await result.join();
    EXPECT_EQ(runtime_metrics().of(loop).lag.count(), 0);
  });
}

TEST_F(TwoCopies, ThePluginsTaskKnowsTheCoroutineThatAwaitsIt) {
  EXPECT_EQ(run_blocking(CoroutineName("host"), plugin.read_name()), "host");
  bool has_outlived = false;
  run_blocking([&](Scope& outer) -> Task<> {
    const Job job = outer.launch(
        [&](Scope& scope) -> Task<> { co_await plugin.lend_local(scope, has_outlived); });
    co_await yield();
    job.cancel();
  });
  EXPECT_TRUE(has_outlived);
}

#ifdef GALPI_STATIC
TEST_F(TwoCopies, ThePluginsShutdownLeavesTheHostsCoroutines) {
  CoroutineScope scope;
  const Job hosts = scope.launch(delay(1h));
  const Job plugins = plugin.wait_on_own_pool();
  plugin.shut_down();
  EXPECT_EQ(ending_of(plugins), "cancelled");
  EXPECT_TRUE(hosts.is_active());
}
#endif

}  // namespace
}  // namespace galpi
