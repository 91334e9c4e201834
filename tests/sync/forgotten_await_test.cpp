#include <source_location>
#include <string>
#include <utility>

#include <galpi/sync/mutex.hpp>
#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

TEST(ForgottenAwait, IsReportedWithItsPlace) {
  const ErrorReports reports;
  Mutex mutex;
  Semaphore semaphore(2);
  const auto line = std::source_location::current().line() + 2;
  run_blocking([&]() -> Task<> {
    [[maybe_unused]] auto permit = semaphore.acquire();
    [[maybe_unused]] auto guard = mutex.lock();
    co_await yield();
  });
  const auto at = [](auto number) {
    return HasSubstr("forgotten_await_test.cpp:" + std::to_string(number) + " was never awaited");
  };
  EXPECT_THAT(reports.messages(), testing::ElementsAre(at(line + 1), at(line)));
}

TEST(ForgottenAwait, IsNotALockThatIsAwaitedLaterOrSkippedByUnwinding) {
  const ErrorReports reports;
  Mutex mutex;
  const auto lock_after = [&](Task<> first) -> Task<> {
    auto locking = mutex.lock();
    co_await first;
    const Permit guard = co_await locking;
  };
  Texts endings;
  run_test([&]() -> Task<> {
    endings.push_back(ending_of(co_await outcome_of(lock_after(delay(1s)))));
    endings.push_back(ending_of(co_await outcome_of(lock_after(fail_after(1s, "broken")))));
    endings.push_back(ending_of(co_await outcome_of(lock_after(unwind()))));
    co_await with_timeout_or_null(1s, lock_after(await_cancellation()));
  });
  EXPECT_EQ(endings, (Texts{"success", "broken", "cancelled"}));
  EXPECT_EQ(reports.messages(), Texts());
}

TEST(ForgottenAwait, IsNotALockWhoseBuilderNeverStarts) {
  const ErrorReports reports;
  Mutex mutex;
  run_test([&](TestScope& test) -> Task<> {
    test.launch(mutex.lock()).cancel();
    test.launch([&] { return mutex.lock(); });
    const Task<Permit> dropped = mutex.lock();
    co_await with_timeout_or_null(0s, mutex.lock());
  });
  EXPECT_EQ(reports.messages(), Texts());
}

}  // namespace
}  // namespace galpi
