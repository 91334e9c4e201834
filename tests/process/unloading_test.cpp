// Unloading a plug-in that has worked with the program's own galpi. What goes wrong is a crash.

#include <atomic>
#include <latch>
#include <optional>

#include "plugins/plugin.hpp"
#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

template <class Use>
void with_plugin(const Use& use) {
  use(plugin_in(Library(FIRST_PLUGIN)));
  EXPECT_FALSE(Library::is_loaded(FIRST_PLUGIN));
}

TEST(Unloading, APluginMayGoAsSoonAsItsJobOnTheHostsPoolHasEnded) {
  CoroutineScope scope;
  for (int round = stress_rounds(100); round > 0; --round) {
    const Library library(FIRST_PLUGIN);
    const Deferred<int> result = plugin_in(library).double_later(scope, round);
    block_until([&] { return result.is_completed(); });
    EXPECT_EQ(result.get_completed(), 2 * round);
  }
  EXPECT_FALSE(Library::is_loaded(FIRST_PLUGIN));
}

TEST(Unloading, TheCopyThatCameFirstMayGoFirst) {
  std::optional<Library> first(FIRST_PLUGIN);
  first->function<void(int)>("use_one_thread")(1000);
  const Library second(SECOND_PLUGIN);
  const Channel<int> channel = plugin_in(second).make_channel();
  second.function<void(int)>("use_one_thread")(1000);
  first.reset();
  EXPECT_FALSE(Library::is_loaded(FIRST_PLUGIN));
  std::thread sender([&] { plugin_in(second).send_ones(channel, 1); });
  EXPECT_EQ(run_blocking(dispatchers::cpu(), plugin_in(second).receive_one(channel)), 1);
  sender.join();
}

class UnloadingIn : public testing::TestWithParam<std::string> {
 protected:
  Dispatcher place() {
    if (GetParam() == "loop") return loop_.dispatcher();
    if (GetParam() == "view") return dispatchers::cpu().limited_parallelism(1);
    if (GetParam() == "pool_of_one") return pool_.emplace(1).dispatcher();
    return GetParam() == "io" ? dispatchers::io() : dispatchers::cpu();
  }

 private:
  EventLoop loop_;
  std::optional<ThreadPool> pool_;
};

TEST_P(UnloadingIn, ACoroutineLeavesNoneOfThePluginsJobsInItsQueue) {
  const Dispatcher here = place();
  run_blocking(here, [&]() -> Task<> {
    for (int round = stress_rounds(10); round > 0; --round) {
      with_plugin([&](const Plugin& plugin) {
        plugin.launch_and_join(here);
        plugin.work_until_unloaded(here);
        plugin.catch_errors();
      });
      co_await delay(100us);
    }
  });
}

TEST_P(UnloadingIn, ACoroutineMayFollowThePluginsTaskAtOnce) {
  run_blocking(place(), [&]() -> Task<> {
    for (int round = stress_rounds(20); round > 0; --round) {
      const Library library(FIRST_PLUGIN);
      co_await plugin_in(library).wait_in_scopes();
    }
  });
  EXPECT_FALSE(Library::is_loaded(FIRST_PLUGIN));
}

TEST_P(UnloadingIn, AChildOfWhenAllKeepsNoJobOfThePlugins) {
  run_blocking(place(), when_all([]() -> Task<> {
                 {
                   const Library library(FIRST_PLUGIN);
                   co_await plugin_in(library).wait_in_scopes();
                 }
                 EXPECT_FALSE(Library::is_loaded(FIRST_PLUGIN));
                 co_await when_all([] {}, [] {});
               }));
}

TEST_P(UnloadingIn, PlainCodeEndsThePluginsStaticScopeThere) {
  const Dispatcher there = place();
  shutdown();  // So that its threads have to start while the dynamic linker is locked.
  with_plugin([&](const Plugin& plugin) { plugin.work_until_unloaded(there); });
  EXPECT_EQ(run_blocking(there, give_after(1ms, 1)), 1);
}

INSTANTIATE_TEST_SUITE_P(Each, UnloadingIn,
                         testing::Values("loop", "view", "pool_of_one", "io", "cpu"),
                         [](const auto& test) { return test.param; });

TEST(Unloading, LeavesAPoolOfOneWithOneThread) {
  const ThreadPool pool(1);
  run_blocking(pool.dispatcher(),
               [] { with_plugin([](const Plugin& plugin) { plugin.catch_errors(); }); });
  std::atomic<int> inside = 0;
  run_blocking(pool.dispatcher(), [&](Scope& scope) {
    for (int count = 0; count < 20; ++count) {
      scope.launch([&] {
        EXPECT_EQ(++inside, 1);
        std::this_thread::sleep_for(1ms);
        --inside;
      });
    }
  });
}

TEST(Unloading, TheHostsFlowsKeepNothingOfThePlugins) {
  const MutableStateFlow<int> state(1);
  const MutableSharedFlow<int> events(1);
  with_plugin([&](const Plugin& plugin) { plugin.touch(state, events); });
  EXPECT_EQ(run_blocking(state | flows::first()), 2);
  EXPECT_EQ(run_blocking(events | flows::first()), 2);
}

TEST(Unloading, AnotherThreadKeepsNoneOfThePluginsErrors) {
  std::latch has_called(1);
  std::latch is_unloaded(1);
  std::thread other;
  with_plugin([&](const Plugin& plugin) {
    other = std::thread([&, caller = &plugin] {
      run_blocking([] {});
      caller->catch_errors();
      has_called.count_down();
      is_unloaded.wait();
    });
    has_called.wait();
  });
  is_unloaded.count_down();
  other.join();
}

}  // namespace
}  // namespace galpi
