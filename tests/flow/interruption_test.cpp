// Concurrent operators that are cancelled or fail at a bad moment. Running the test's loop inside a
// cancelling callback does what another thread could do while a cancellation is on its way.

#include <optional>
#include <ranges>

#include "helpers.hpp"
#include "support/stress.hpp"

namespace galpi::flow_tests {
namespace {

std::vector<Flow<int>> each_concurrent_operator_on(const Flow<int>& source) {
  const auto again = [source](int /*element*/) { return source; };
  return {source | flows::buffer(),
          source | flows::debounce(1h),
          source | flows::sample(1h),
          source | flows::timeout(1h),
          source | flows::zip(source, std::plus()),
          source | flows::combine(source, std::plus()),
          source | flows::flat_map_merge(2, again),
          source | flows::flat_map_latest(again),
          source | flows::map_concurrent(2, std::negate())};
}

Flow<int> silent() {
  return flow<int>([](Out) { return await_cancellation(); });
}

TEST(InterruptedFlow, EndsAsCancelledInAJobThatAlreadyIs) {
  for (const Flow<int>& source : each_concurrent_operator_on(silent())) {
    std::string told;
    run_test([&](Scope& test) {
      test.launch([&](Scope& own) -> Task<> {
        own.cancel();
        told = co_await story_of(source);
      });
    });
    EXPECT_EQ(told, "cancelled");
  }
}

TEST(InterruptedFlow, EndsAsCancelledIfItsInputEndsBeforeTheCancellationHasReachedIt) {
  run_test([](TestScope& test) -> Task<> {
    const Flow<int> source = flow<int>([](Out out) -> Task<> {
      co_await out.emit(1);
      co_await await_cancellation();
    });
    const auto meddle = [&test](int /*element*/) -> Task<> {
      Scope collecting = co_await current_scope();
      collecting.launch(await_cancellation()).invoke_on_cancelling([&] { test.run_current(); });
    };
    const Job job = test.launch(source | flows::buffer() | flows::collect(meddle));
    co_await delay(1ms);
    co_await job.cancel_and_join();
    EXPECT_TRUE(job.outcome()->is_cancelled());
  });
}

TEST(InterruptedFlow, MapConcurrentGivesTheErrorAndNotTheCancellationThatItCauses) {
  run_test([](TestScope& test) -> Task<> {
    const auto work = [&test](int element) -> Task<int> {
      const Job own = co_await current_job();
      if (element == 2) own.invoke_on_cancelling([&] { test.run_current(); });
      co_await delay(element == 3 ? 1ms : 1h);
      throw std::runtime_error("third");
    };
    const std::string told = co_await story_of(flow_of(1, 2, 3) | flows::map_concurrent(3, work));
    EXPECT_EQ(told, "third");
  });
}

TEST(InterruptedFlow, ReleasesACallbackThatWaitsForRoom) {
  run_test([](TestScope& test) -> Task<> {
    Job callback;
    const Flow<int> events = callback_flow<int>([&](ProducerScope<int>& out) {
      callback = test.launch([channel = SendChannel<int>(out)]() -> Task<> {
        try {
          for (;;) co_await channel.send(7);
        } catch (const Abandoned&) {
          co_return;
        }
      });
      return await_close(out, [&] { return callback.join(); });
    });
    const std::string told =
        co_await story_of(events | flows::on_each([](int) { return delay(1ms); }) | flows::take(1));
    EXPECT_EQ(told, "7 completed");
  });
}

TEST(InterruptedFlow, NeverFailsWhenItIsCancelledOnAPool) {
  const Flow<int> counting =
      as_flow(std::views::iota(0)) | flows::on_each([](int) { return yield(); });
  const ThreadPool pool(3);
  for (const Flow<int>& source : each_concurrent_operator_on(counting)) {
    run_blocking([&](Scope& scope) -> Task<> {
      for (int round = 0; round < stress_rounds(20); ++round) {
        const Job job = scope.launch(pool.dispatcher(), source | flows::collect());
        co_await delay(round % 20 * 10us);
        co_await job.cancel_and_join();
        EXPECT_TRUE(job.outcome()->is_cancelled());
      }
    });
  }
}

}  // namespace
TEST(InterruptedFlow, UnwindsAPlainBodyThatSendsBlocking) {
  const auto endless = channel_flow<int>([](ProducerScope<int>& out) {
    for (;;) out.send_blocking(7);
  });
  EXPECT_EQ(run_blocking(endless | flows::flow_on(dispatchers::io()) | flows::first()), 7);
}

}  // namespace galpi::flow_tests
