#include <galpi/dispatch/termination_signal.hpp>

#include <atomic>
#include <csignal>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#include <galpi/job/try_finally.hpp>
#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

constinit std::atomic<int> handled_by_the_program{0};

void count_signal(int /*number*/) { ++handled_by_the_program; }

/// Raises the signal under a handler of the program's own, which `wait` must have left in place.
template <class Wait>
bool restores_the_handler(int number, Wait wait) {
  const auto before = std::signal(number, count_signal);
  handled_by_the_program = 0;
  wait();
  std::raise(number);
  std::signal(number, before);
  return handled_by_the_program == 1;
}

TEST(TerminationSignal, IsKeptUntilItIsAwaitedAndCaughtOnlyOnce) {
  for (const int number : {SIGINT, SIGTERM}) {
    EXPECT_TRUE(restores_the_handler(number, [&] {
      Task<int> signal = await_termination_signal();
      std::raise(number);
      EXPECT_EQ(run_blocking(std::move(signal)), number);
    }));
  }
}

TEST(TerminationSignal, WakesEveryWaitThatIsLeft) {
  run_blocking([](Scope& scope) -> Task<> {
    Deferred<int> first = scope.async(await_termination_signal());
    const Job cancelled = scope.launch(await_termination_signal());
    Deferred<int> last = scope.async(await_termination_signal());
    co_await delay(5ms);
    cancelled.cancel();
    co_await cancelled.join();
    std::raise(SIGTERM);
    const int first_number = co_await first.await();
    const int last_number = co_await last.await();
    EXPECT_EQ(first_number, SIGTERM);
    EXPECT_EQ(last_number, SIGTERM);
  });
}

TEST(TerminationSignal, WaitIsCancellableAndGetsNoEarlierSignal) {
  EXPECT_TRUE(restores_the_handler(SIGTERM, [] {
    {
      const Task<int> dropped = await_termination_signal();
      std::raise(SIGTERM);
    }
    EXPECT_THROW(run_blocking(with_timeout(5ms, await_termination_signal())), Timeout);
  }));
}

Task<> raise_and_wait(int number) {
  std::raise(number);
  co_await await_cancellation();
}

TEST(UntilTerminationSignal, GivesTheValueOfABodyThatEnds) {
  EXPECT_TRUE(restores_the_handler(SIGINT, [] {
    const auto number =
        run_blocking(until_termination_signal([] { return std::make_unique<int>(7); }));
    EXPECT_TRUE(number && **number == 7);
    EXPECT_TRUE(run_blocking(until_termination_signal(delay(1ms))));
  }));
}

TEST(UntilTerminationSignal, CancelsTheBodyAndLeavesTheSecondSignalAlone) {
  std::string reason;
  const auto clean_up = [&]() -> Task<> {
    co_await delay(1ms);
    const Job job = co_await current_job();
    reason = job.cancel_reason();
    std::raise(SIGTERM);
  };
  const auto before = std::signal(SIGTERM, count_signal);
  handled_by_the_program = 0;
  EXPECT_FALSE(
      run_blocking(until_termination_signal(try_finally(raise_and_wait(SIGTERM), clean_up))));
  std::signal(SIGTERM, before);
  EXPECT_EQ(reason, "the process got SIGTERM");
  EXPECT_EQ(handled_by_the_program, 1);
}

TEST(UntilTerminationSignal, ReachesABodyThatKeepsTheOnlyThread) {
  const auto spin = [](Scope& scope) {
    std::raise(SIGINT);
    while (scope.job().is_active()) std::this_thread::yield();
    return 1;
  };
  EXPECT_EQ(run_blocking(until_termination_signal(spin)), std::nullopt);
}

TEST(UntilTerminationSignal, PassesOnErrorsAndOtherCancellations) {
  const auto fail = [] { throw std::range_error("no"); };
  EXPECT_THROW(run_blocking(until_termination_signal(fail)), std::range_error);
  EXPECT_THROW(run_blocking(until_termination_signal(try_finally(raise_and_wait(SIGINT), fail))),
               std::range_error);
  EXPECT_THROW(run_blocking(with_timeout(1ms, until_termination_signal(await_cancellation()))),
               Timeout);
  EXPECT_THROW(run_blocking(until_termination_signal([](Scope& scope) { scope.job().cancel(); })),
               Abandoned);
}

}  // namespace
}  // namespace galpi
