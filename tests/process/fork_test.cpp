// The child of a fork.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <latch>

#include <galpi/channel/channel.hpp>
#include <galpi/debug/metrics.hpp>
#include <galpi/debug/watchdog.hpp>
#include <galpi/dispatch/termination_signal.hpp>
#include <galpi/runtime/runtime.hpp>
#include <galpi/time/timeout.hpp>

#include "plugins/library.hpp"
#include "support/runtime_test.hpp"
#include "support/stress.hpp"

// By default ThreadSanitizer ends a child that starts a thread.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char* __tsan_default_options() { return "die_after_fork=0"; }

namespace galpi {
namespace {

/// Runs `checks` in a child, and says whether they all held there.
template <class Checks>
bool holds_in_child(const Checks& checks) {
  static_cast<void>(std::fflush(nullptr));
  if (fork() == 0) {
    checks();
    static_cast<void>(std::fflush(nullptr));
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = 0;
  return wait(&status) > 0 && status == 0;
}

class Fork : public testing::Test {
 protected:
  ~Fork() override { shutdown(); }
};

TEST_F(Fork, AChildOfAnIdleParentUsesEveryDispatcherAndForksAgain) {
  ThreadPool pool(2);
  CoroutineScope scope;
  const std::vector<Dispatcher> places{dispatchers::cpu(),
                                       dispatchers::io(),
                                       dispatchers::unconfined(),
                                       dispatchers::cpu().limited_parallelism(1),
                                       *dispatchers::cpu().single_thread(),
                                       pool.dispatcher()};
  const auto use_all = [&] {
    for (const Dispatcher& place : places) {
      const Deferred<int> answer = scope.async(place, give_after(100us, 42));
      answer.join_blocking();
      EXPECT_EQ(answer.get_completed(), 42);
      EXPECT_FALSE(run_blocking(place, with_timeout_or_null(100us, await_cancellation())));
    }
  };
  for (int round = stress_rounds(10); round > 0; --round) {
    use_all();
    EXPECT_TRUE(holds_in_child([&] {
      use_all();
      EXPECT_TRUE(holds_in_child(use_all));
      pool.close();
      shutdown();
    }));
  }
}

TEST_F(Fork, ACoroutineThatWaitsOnAChannelGoesOnInBoth) {
  const Channel<int> channel(1);
  CoroutineScope scope;
  const Deferred<int> received = scope.async(CoroutineStart::undispatched, channel.receive());
  const auto finish_with = [&](int value) {
    static_cast<void>(channel.try_send(value));
    received.join_blocking();
    EXPECT_EQ(received.get_completed(), value);
  };
  EXPECT_TRUE(holds_in_child([&] { finish_with(1); }));
  finish_with(2);
}

TEST_F(Fork, AChildOfABusyParentGetsANamedErrorAndKeepsItsOwnLoop) {
  const auto is_named = names_misuse("forked while galpi's threads had coroutines");
  const Dispatcher kept = dispatchers::cpu();
  for (const bool is_running : {false, true}) {
    std::latch has_begun(1);
    std::latch may_end(1);
    CoroutineScope scope;
    const Job busy = scope.launch([&]() -> Task<> {
      has_begun.count_down();
      if (is_running) may_end.wait();
      co_await delay(1h);
    });
    has_begun.wait();
    EXPECT_TRUE(holds_in_child([&] {
      EXPECT_THAT(thrown_by(dispatchers::cpu), is_named);
      EXPECT_THAT(thrown_by(dispatchers::io), is_named);
      EXPECT_THAT(thrown_by(shutdown), is_named);
      EXPECT_THAT(thrown_by([] { const ThreadPool pool(1); }), is_named);
      EXPECT_THAT(thrown_by([] { run_blocking(dispatchers::unconfined(), delay(2h)); }), is_named);
      if (is_running) {
        EXPECT_THAT(thrown_by([&] { busy.join_blocking(); }), is_named);
      }
      EXPECT_EQ(run_blocking(give_after(1ms, 42)), 42);

      const ErrorReports reports;
      EXPECT_THROW(run_blocking(with_context(kept, [] {})), Abandoned);
      EXPECT_THAT(reports.messages(), testing::Contains(HasSubstr("forked while")));
    }));
    may_end.count_down();
  }
}

TEST_F(Fork, AChildOfACoroutineOnAPoolMayOnlyExecOrExit) {
  const auto status_of_child = [](bool exits) {
    return run_blocking(dispatchers::cpu(), [exits] {
      int status = 0;
      if (fork() != 0) return wait(&status) > 0 ? status : -1;
      if (exits) _exit(0);
      close(STDERR_FILENO);
      return 0;
    });
  };
  EXPECT_EQ(status_of_child(true), 0);
  const int status = status_of_child(false);
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT) << status;
}

TEST_F(Fork, AnotherThreadsLoopAndASecondCopyHoldNoLockInTheChild) {
  const Library plugin(FIRST_PLUGIN);
  const auto use_plugin = plugin.function<void(int)>("use_one_thread");
  use_plugin(1);
  run_blocking([] {});  // galpi hears of forks only from its first use on.
  std::atomic<bool> is_done = false;
  std::thread other([&] {
    while (!is_done) {
      const CoroutineScope scope(dispatchers::unconfined());
      const std::vector<Channel<int>> channels(1000);
    }
  });
  for (int round = stress_rounds(30); round > 0; --round) {
    EXPECT_TRUE(holds_in_child([&] {
      const std::vector<Channel<int>> channels(1000);
      use_plugin(1000);
      EXPECT_EQ(run_blocking(dispatchers::cpu(), [] { return 1; }), 1);
    }));
  }
  is_done = true;
  other.join();
}

TEST_F(Fork, WhatAWaitInACoroutineLeavesQueuedIsNoWork) {
  for (int round = stress_rounds(100); round > 0; --round) {
    run_blocking(dispatchers::cpu(),
                 [](Scope& scope) { scope.launch(delay(300us)).join_blocking(); });
    ASSERT_TRUE(holds_in_child([] { EXPECT_EQ(thrown_by(dispatchers::io), "nothing"); }));
  }
}

TEST_F(Fork, AChildIsNotLeftCatchingSignalsForItsParentsWait) {
  CoroutineScope scope;
  scope.launch(await_termination_signal());
  const auto dies_of_signal = [] {
    if (fork() == 0) _exit(raise(SIGTERM));
    int status = 0;
    return wait(&status) > 0 && WIFSIGNALED(status);
  };
  // Until the wait has begun, the task may yet be awaited in the child.
  block_until(dies_of_signal);
}

TEST_F(Fork, AChildGoesOnFromItsParentsMetrics) {
  const auto turns = [] { return runtime_metrics().of(dispatchers::cpu()).turns; };
  const std::uint64_t before = turns();
  run_blocking(dispatchers::cpu(), [] {});
  run_blocking([&] {
    EXPECT_TRUE(holds_in_child([&] {
      run_blocking(dispatchers::cpu(), [] {});
      EXPECT_EQ(turns(), before + 2);
    }));
  });
  EXPECT_EQ(turns(), before + 1);
}

TEST_F(Fork, AChildMayDestroyItsParentsWatchdog) {
  std::optional<Watchdog> watchdog(std::in_place, 1h);
  EXPECT_TRUE(holds_in_child([&] { watchdog.reset(); }));
}

}  // namespace
}  // namespace galpi
