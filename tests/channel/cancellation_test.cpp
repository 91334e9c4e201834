// A cancellation reaches jobs one by one, and another thread may run those that it has reached
// meanwhile. Running the test's loop inside a callback does the same.

#include <gmock/gmock.h>

#include <galpi/test.hpp>

namespace {

using namespace galpi;

TEST(CancellationUnderWay, IsNoErrorForASiblingThatItHasYetToReach) {
  run_test([](TestScope& test) -> Task<> {
    const Job family = test.launch([&test](Scope& scope) {
      const auto channel = produce<int>(scope, [](auto& /*out*/) { return await_cancellation(); });
      const Deferred<> deferred = scope.async(await_cancellation());
      scope.launch(await_cancellation()).invoke_on_cancelling([&test] { test.run_current(); });
      scope.launch(channel.receive());
      scope.launch(select(on_receive(channel, [](int /*element*/) {})));
      scope.launch(deferred.await());
      scope.launch(select(on_await(deferred, [] {})));
      scope.launch(await_all(deferred));
    });
    test.run_current();
    co_await family.cancel_and_join();
    EXPECT_TRUE(family.outcome()->is_cancelled());
  });
}

TEST(CancellationUnderWay, OfAChannelIsNoErrorForItsProducer) {
  run_test([](TestScope& test) {
    const Channel<int> channel;
    channel.invoke_on_close([&test](const Result<>& /*how*/) { test.run_current(); });
    produce<int>(test, {}, channel, [](ProducerScope<int>& out) { return out.send(1); }).cancel();
    EXPECT_THAT(test.job().children(), testing::IsEmpty());
  });
}

TEST(Produce, IsCancelledThroughAChannelThatItHasClosed) {
  run_test([](TestScope& test) {
    const auto channel = produce<int>(test, [](ProducerScope<int>& out) {
      out.close();
      return await_cancellation();
    });
    test.run_current();
    channel.cancel();
    test.run_current();
    EXPECT_THAT(test.job().children(), testing::IsEmpty());
  });
}

}  // namespace
