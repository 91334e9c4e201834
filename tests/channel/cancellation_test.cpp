// A cancellation reaches jobs one by one, and another thread may run those that it has reached
// meanwhile. Running the test's loop inside a callback does the same.

#include <gmock/gmock.h>

#include <memory>
#include <stdexcept>
#include <tuple>

#include <galpi/test.hpp>

namespace {

using namespace galpi;

void run_others_on_cancelling(Scope& scope, TestScope& test) {
  scope.launch(await_cancellation()).invoke_on_cancelling([&test] { test.run_current(); });
}

Task<> produce_nothing(ProducerScope<int>& /*out*/) { co_await await_cancellation(); }

TEST(CancellationUnderWay, IsNoErrorForASiblingThatItHasYetToReach) {
  run_test([](TestScope& test) -> Task<> {
    const Job family = test.launch([&test](Scope& scope) {
      const auto channel = produce<int>(scope, produce_nothing);
      const Deferred<> deferred = scope.async(await_cancellation());
      run_others_on_cancelling(scope, test);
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

Task<> receive_in_scope(ReceiveChannel<int> channel, bool& went_on) {
  co_await coroutine_scope([&](Scope& inner) { inner.launch(channel.receive()); });
  went_on = true;
}

TEST(CancellationUnderWay, DoesNotLetAScopeSucceedWithoutItsChild) {
  const CompletableDeferred<int> never;
  bool went_on = false;
  run_test([&](TestScope& test) -> Task<> {
    const Job family = test.launch([&](Scope& scope) {
      const auto channel = produce<int>(scope, produce_nothing);
      run_others_on_cancelling(scope, test);
      scope.launch(receive_in_scope(channel, went_on));
      scope.launch(race(channel.receive(), never.await()));
    });
    test.run_current();
    co_await family.cancel_and_join();
    EXPECT_TRUE(family.outcome()->is_cancelled());
  });
  EXPECT_FALSE(went_on);
}

TEST(CancellationUnderWay, IsNoErrorForAContinuationThatASiblingDrops) {
  run_test([](TestScope& test) -> Task<> {
    const Channel<CancellableContinuation<>> requests(1);
    const Job family = test.launch([&](Scope& scope) {
      scope.launch([&]() -> Task<> {
        const auto request = co_await requests.receive();
        co_await await_cancellation();
      });
      run_others_on_cancelling(scope, test);
      scope.launch(suspend_cancellable_coroutine<void>([&](CancellableContinuation<> caller) {
        EXPECT_EQ(requests.try_send(std::move(caller)), ChannelStatus::ok);
      }));
    });
    test.run_current();
    co_await family.cancel_and_join();
    EXPECT_TRUE(family.outcome()->is_cancelled());
  });
}

TEST(FailureUnderWay, IsNotHiddenByASiblingThatMissesItsProducer) {
  const auto program = [](TestScope& test) -> Task<> {
    const Channel<int> channel;
    const CompletableDeferred<> broken;
    test.launch(channel.receive());
    test.launch([&](Scope& failing) {
      std::ignore = produce<int>(failing, {}, channel, produce_nothing);
      run_others_on_cancelling(failing, test);
      failing.launch(broken.await());
    });
    test.run_current();
    broken.complete_exceptionally(std::make_exception_ptr(std::domain_error("the real error")));
    test.run_current();
    co_await await_cancellation();
  };
  EXPECT_THROW(run_test(program), std::domain_error);
}

TEST(Produce, LetsGoOfItsJobWhoseContextHoldsTheChannel) {
  const auto token = std::make_shared<int>();
  run_test([&](TestScope& test) {
    const Channel<int> channel;
    const CoroutineExceptionHandler handler(
        [channel, token](const Context& /*context*/, const std::exception_ptr& /*error*/) {});
    std::ignore = produce<int>(test, handler, channel, [](ProducerScope<int>& /*out*/) {});
  });
  EXPECT_EQ(token.use_count(), 1);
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
