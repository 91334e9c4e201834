#include <galpi/channel/produce.hpp>
#include <galpi/select/job_clauses.hpp>
#include <galpi/select/select.hpp>

#include "support/places.hpp"
#include "support/runtime_test.hpp"

namespace galpi {
namespace {

using ::testing::EndsWith;

TEST(CancelReason, OfAChannelReachesBothSides) {
  run_test([](TestScope& test) -> Task<> {
    const Channel<int> channel;
    test.launch([&] { channel.cancel("enough"); });
    const auto sent = co_await outcome_of(channel.send(1));
    EXPECT_THAT(without_places(ending_of(sent)), EndsWith("was cancelled: enough"));
    const auto received = co_await outcome_of(channel.receive());
    EXPECT_THAT(without_places(ending_of(received)), EndsWith("was cancelled: enough"));
    EXPECT_THAT(message_of(channel.try_receive().error), EndsWith("was cancelled: enough"));
  });
}

TEST(CancelReason, PassesBetweenAChannelAndItsProducer) {
  run_test([](TestScope& test) -> Task<> {
    Job producer;
    const auto idle = [&](ProducerScope<int>& scope) {
      producer = scope.job();
      return await_cancellation();
    };
    const ReceiveChannel<int> first = produce<int>(test, idle);
    test.run_current();
    first.cancel("from the channel");
    EXPECT_EQ(producer.cancel_reason(), "from the channel");

    const ReceiveChannel<int> second = produce<int>(test, idle);
    test.run_current();
    producer.cancel("from the job");
    const auto received = co_await outcome_of(second.receive());
    EXPECT_THAT(without_places(ending_of(received)), EndsWith("was cancelled: from the job"));
  });
}

TEST(CancelReason, OfADeferredReachesASelect) {
  const CompletableDeferred<> never;
  never.cancel("too late");
  EXPECT_THAT(thrown_by([&] { run_blocking(select(on_await(never, [] {}))); }),
              EndsWith("was cancelled: too late"));
}

TEST(CancelReason, OfAConsumerReachesTheSenders) {
  run_test([](TestScope& test) -> Task<> {
    for (const bool each : {true, false}) {
      const Channel<int> channel;
      const auto take = [&] { return channel.receive(); };
      const Job consumer =
          each ? test.launch(channel.consume_each([](int) {})) : test.launch(channel.consume(take));
      test.run_current();
      co_await consumer.cancel_and_join("closing");
      const auto sent = co_await outcome_of(channel.send(1));
      EXPECT_THAT(without_places(ending_of(sent)), EndsWith("was cancelled: closing"));
    }
  });
}

TEST(CancelReason, IsTheTextOfAConsumersError) {
  run_test([](TestScope& /*test*/) -> Task<> {
    const auto fail = [](auto... /*element*/) { throw std::runtime_error("bad"); };
    for (const bool each : {true, false}) {
      const Channel<int> channel(1);
      co_await channel.send(1);
      Task<> consuming = each ? channel.consume_each(fail) : channel.consume(fail);
      const auto consumed = co_await outcome_of(std::move(consuming));
      EXPECT_EQ(ending_of(consumed), "bad");
      const auto sent = co_await outcome_of(channel.send(2));
      EXPECT_THAT(without_places(ending_of(sent)), EndsWith("was cancelled: bad"));
    }
  });
}

}  // namespace
}  // namespace galpi
