#include <gmock/gmock.h>

#include <memory>
#include <stdexcept>
#include <thread>

#include <galpi/job/cancel_on_stop.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/future.hpp>
#include <galpi/job/interruptible.hpp>
#include <galpi/job/owned_scope.hpp>

#include "support/stress.hpp"

namespace galpi {
namespace {

TEST(AsFuture, StartsALazyJobAndGivesItsValue) {
  CoroutineScope scope;
  auto job = scope.async(CoroutineStart::lazy, [] { return std::make_unique<int>(7); });
  EXPECT_EQ(*as_future(std::move(job)).get(), 7);
}

TEST(AsFuture, ThrowsTheErrorOrAbandoned) {
  CoroutineScope scope(supervising, dispatchers::unconfined());
  EXPECT_THROW(as_future(scope.async([] { throw std::range_error("no"); })).get(),
               std::range_error);
  auto never = as_future(scope.async(await_cancellation()));
  scope.cancel();
  EXPECT_THROW(never.get(), Abandoned);
}

TEST(CancelOnStop, CancelsAtTheRequestOrAtOnceAfterIt) {
  stop_source source;
  const CompletableDeferred<> before;
  cancel_on_stop(before, source.get_token());
  const stop_token onward = stop_token_of(before);
  EXPECT_FALSE(before.is_cancelled());
  source.request_stop();
  EXPECT_TRUE(before.is_cancelled());
  EXPECT_TRUE(onward.stop_requested());

  const CompletableDeferred<> after;
  cancel_on_stop(after, source.get_token());
  EXPECT_TRUE(after.is_cancelled());
}

TEST(CancelOnStop, RequestRacesCompletion) {
  for (int round = 0; round < testing_support::stress_rounds(200); ++round) {
    const CompletableDeferred<> job;
    stop_source source;
    cancel_on_stop(job, source.get_token());
    std::thread stopper([&] { source.request_stop(); });
    const bool completed = job.complete();
    stopper.join();
    ASSERT_NE(job.is_cancelled(), completed);
  }
}

}  // namespace
}  // namespace galpi
