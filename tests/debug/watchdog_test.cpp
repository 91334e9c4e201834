#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <galpi/test.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

/// Blocks a thread of `dispatcher` until that has been reported, and gives every report.
std::vector<std::string> reports_of_hog(const Dispatcher& dispatcher) {
  std::vector<std::string> reports;
  std::promise<void> reported;
  const std::shared_future<void> release = reported.get_future();
  std::promise<void> io_is_blocked;
  const Watchdog watchdog(2ms, [&](const Stall& stall) {
    // On a loaded machine, any other turn can be slow too.
    if (!stall.context.get<CoroutineName>() || stall.resumed_at.line() == 0) return;
    reports.push_back(stall.describe());
    if (stall.context.get<CoroutineName>()->name() == "hog") reported.set_value();
  });
  run_blocking([&](Scope& scope) {
    scope.launch(dispatchers::io() + CoroutineName("reader"), [&]() -> Task<> {
      co_await yield();
      io_is_blocked.set_value();
      release.wait();
    });
    io_is_blocked.get_future().wait();
    scope.launch(dispatcher + CoroutineName("hog"), [&]() -> Task<> {
      co_await yield();
      release.wait();
      std::this_thread::sleep_for(10ms);  // Time for a second report, which must not come.
    });
  });
  return reports;
}

TEST(Watchdog, NamesWhoKeepsACpuThreadOnceAndLeavesIoAlone) {
  EXPECT_THAT(reports_of_hog(dispatchers::cpu()),
              testing::ElementsAre(AllOf(HasSubstr("coroutine \"hog\" from "),
                                         HasSubstr("a thread of cpu for"),
                                         testing::ContainsRegex("resumed at .*watchdog_test"))));
}

TEST(Watchdog, WatchesViewsOfCpu) {
  EXPECT_THAT(reports_of_hog(dispatchers::cpu().limited_parallelism(1)), testing::SizeIs(1));
  EXPECT_THAT(reports_of_hog(*dispatchers::cpu().single_thread()), testing::SizeIs(1));
}

TEST(Watchdog, WatchesMain) {
  const EventLoop loop;
  const MainBinding binding(loop.dispatcher());
  EXPECT_THAT(reports_of_hog(dispatchers::main()), testing::ElementsAre(HasSubstr("event loop")));
}

/// A Watchdog that notes the names of the coroutines that it reports.
class NamesOfHogs {
 public:
  explicit NamesOfHogs(Duration limit = 2ms)
      : watchdog_(limit, [this](const Stall& stall) { note(stall); }) {}

  [[nodiscard]] std::vector<std::string> all() {
    const std::lock_guard lock(mutex_);
    return names_;
  }

  /// Blocks until a turn that begins now has been reported. So has, by then, any that is older.
  void outlast_limit() {
    const int before = sentinels_;
    const auto stay = [&] { block_until([&] { return sentinels_ != before; }); };
    std::thread([&] { run_blocking(CoroutineName("sentinel"), stay); }).join();
  }

 private:
  void note(const Stall& stall) {
    const auto* const name = stall.context.get<CoroutineName>();
    if (!name) return;
    const std::lock_guard lock(mutex_);
    if (name->name() == "sentinel") {
      ++sentinels_;
    } else {
      names_.push_back(name->name());
    }
  }

  std::mutex mutex_;
  std::vector<std::string> names_;
  std::atomic<int> sentinels_ = 0;
  Watchdog watchdog_;
};

std::vector<std::string> names_reported(const Dispatcher& outer, const Dispatcher& inner) {
  NamesOfHogs hogs;
  run_blocking(outer, [&](Scope& scope) {
    scope.launch(inner + CoroutineName("hog"), [&] {
      hogs.outlast_limit();
      hogs.outlast_limit();
    });
  });
  return hogs.all();
}

TEST(Watchdog, LeavesViewsOfIoAloneButNotAPoolOfThatName) {
  const Dispatcher view = dispatchers::io().limited_parallelism(2);
  const ThreadPool namesake(1, "io");
  EXPECT_THAT(names_reported(view, view), testing::IsEmpty());
  EXPECT_THAT(names_reported(view, view.limited_parallelism(1).immediate()), testing::IsEmpty());
  EXPECT_THAT(names_reported(view, namesake.dispatcher()), testing::ElementsAre("hog"));
}

TEST(Watchdog, JudgesAnUnconfinedCoroutineByItsThread) {
  EXPECT_THAT(names_reported(dispatchers::io(), dispatchers::unconfined()), testing::IsEmpty());
  EXPECT_THAT(names_reported(dispatchers::cpu(), dispatchers::unconfined()),
              testing::ElementsAre("hog"));
}

TEST(Watchdog, LeavesAThreadAloneThatWaitsInAnIdleLoop) {
  const EventLoop loop;
  CoroutineScope scope(loop.dispatcher());
  const Job sleeper =
      scope.launch(CoroutineName("sleeper"), CoroutineStart::undispatched, await_cancellation());
  NamesOfHogs hogs;
  std::vector<std::string> reported;
  scope.launch(dispatchers::io(), [&] {
    hogs.outlast_limit();
    hogs.outlast_limit();
    reported = hogs.all();
    sleeper.cancel();
  });
  sleeper.join_blocking();
  EXPECT_THAT(reported, testing::IsEmpty());
}

TEST(Watchdog, ReportsOnlyTheInnermostOfNestedTurns) {
  const auto reported = [] {
    NamesOfHogs hogs(20ms);
    run_blocking(CoroutineName("outer"), [&] {
      std::this_thread::sleep_for(5ms);
      run_blocking(CoroutineName("inner"), [&] { hogs.outlast_limit(); });
      hogs.outlast_limit();
    });
    return hogs.all();
  };
  // On a loaded machine, the outer one may be too long before the inner one has begun.
  std::vector<std::string> names = reported();
  for (int tries = 100; names.size() != 1 && tries > 0; --tries) names = reported();
  EXPECT_THAT(names, testing::ElementsAre("inner"));
}

TEST(Watchdog, ReportsACoroutineThatBlocksOnWorkOfIo) {
  NamesOfHogs hogs;
  run_blocking(CoroutineName("outer"), [&] {
    run_blocking(dispatchers::io() + CoroutineName("inner"), [&] {
      hogs.outlast_limit();
      hogs.outlast_limit();
    });
  });
  EXPECT_THAT(hogs.all(), testing::ElementsAre("outer"));
}

TEST(Watchdog, RefusesATinyLimitAndASecondWatchdog) {
  EXPECT_THROW(static_cast<void>(Watchdog(10us)), Misuse);
  const Watchdog first(Duration::forever());
  EXPECT_THROW(static_cast<void>(Watchdog(1s)), Misuse);
}

}  // namespace
}  // namespace galpi
