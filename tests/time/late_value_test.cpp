// What a timeout gives when its body returns after the limit.

#include <memory>

#include <galpi/job/try_finally.hpp>
#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

TEST(LateValue, IsGivenWhateverItsType) {
  run_test([]() -> Task<> {
    const int number = co_await with_timeout(1s, non_cancellable(give_after(2s, 7)));
    EXPECT_EQ(number, 7);
    const auto owned =
        co_await with_timeout(1s, non_cancellable(give_after(2s, std::make_unique<int>(8))));
    EXPECT_EQ(*owned, 8);
    const bool has_ended = co_await with_timeout_or_null(1s, non_cancellable(delay(2s)));
    EXPECT_TRUE(has_ended);
  });
}

TEST(LateValue, OfABlockingBodyIsGivenOnEveryClockThatRunsBesideIt) {
  ThreadPool pool(2);
  for (const Dispatcher& dispatcher :
       {pool.dispatcher(), dispatchers::io(), dispatchers::unconfined()}) {
    const auto body = [](Scope& scope) {
      block_until([&] { return !scope.is_active(); });
      return 1;
    };
    EXPECT_EQ(run_blocking(dispatcher, with_timeout(1ms, body)), 1);
  }
}

TEST(LateValue, IsDestroyedIfTheLimitCutAChild) {
  LiveCounter counter;
  run_test([&]() -> Task<> {
    const auto launched_before = co_await with_timeout_or_null(1s, [&](Scope& scope) {
      scope.launch(delay(2s));
      return Tracked(counter);
    });
    EXPECT_FALSE(launched_before);
    const auto launched_after =
        co_await with_timeout_or_null(1s, [&](Scope& scope) -> Task<Tracked> {
          co_await non_cancellable(delay(2s));
          scope.launch([] { ADD_FAILURE(); });
          co_await non_cancellable(delay(1s));
          co_return Tracked(counter);
        });
    EXPECT_FALSE(launched_after);
    EXPECT_EQ(counter.live(), 0);
  });
}

TEST(LateValue, IsGivenIfTheBodyHadCancelledItsChildItself) {
  run_test([](TestScope& test) -> Task<> {
    const int value = co_await with_timeout(1s, [](Scope& scope) {
      scope.launch(CoroutineStart::undispatched, try_finally(delay(1h), delay(2s))).cancel();
      return 1;
    });
    EXPECT_EQ(value, 1);
    EXPECT_EQ(test.elapsed(), 2s);
  });
}

TEST(LateValue, DoesNotHideACancellationBeforeOrAfterTheLimit) {
  run_test([](TestScope& test) -> Task<> {
    for (const auto moment : {1s, 3s}) {
      const Job job = test.launch([]() -> Task<> {
        co_await with_timeout(2s, non_cancellable(delay(4s)));
        ADD_FAILURE();
      });
      co_await delay(moment);
      co_await job.cancel_and_join();
      EXPECT_EQ(ending_of(job), "cancelled");
    }
  });
}

}  // namespace
}  // namespace galpi
