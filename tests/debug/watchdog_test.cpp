#include <gmock/gmock.h>

#include <future>
#include <string>
#include <thread>
#include <vector>

#include <galpi/galpi.hpp>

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

TEST(Watchdog, RefusesATinyLimitAndASecondWatchdog) {
  EXPECT_THROW(Watchdog(10us), Misuse);
  const Watchdog first(Duration::forever());
  EXPECT_THROW(Watchdog(1s), Misuse);
}

}  // namespace
}  // namespace galpi
