// How concurrent operators end when one of their parts ends before the rest.

#include <optional>

#include <thread>

#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

TEST(FlowEnding, ACancelledInputStopsADownstreamThatIsBusy) {
  const auto busy = flows::on_each([](int) { return delay(1h); });
  const std::vector<Flow<int>> operators{cut_short(10ms) | flows::debounce(1ms),
                                         cut_short(10ms) | flows::sample(1ms),
                                         combine(cut_short(10ms), flow_of(2), std::plus())};
  for (const Flow<int>& each : operators) {
    run_test([&](TestScope& test) -> Task<> {
      const Result<> outcome = co_await outcome_of(each | busy | flows::collect());
      EXPECT_THROW(outcome.value(), Abandoned);
      EXPECT_EQ(test.elapsed(), 10ms);
    });
  }
}

TEST(FlowEnding, AnErrorOfTheCleanupWinsOverTheTimeoutThatCausedIt) {
  const Flow<int> source = flow<int>([](Out /*out*/) {
    return try_finally(await_cancellation(), [] { throw std::runtime_error("broken"); });
  });
  EXPECT_EQ(timed_story(source | flows::timeout(10ms)), "broken@10");
}

TEST(FlowEnding, ClosingTheChannelCancelsAProducerThatRunsOn) {
  const Flow<int> source = channel_flow<int>([](ProducerScope<int>& out) -> Task<> {
    co_await out.send(1);
    out.close();
    co_await delay(1h);
  });
  EXPECT_EQ(timed_story(source), "1@0 completed@0");
}

TEST(FlowEnding, ACallbackThatWasLeftRegisteredIsToldOfTheMisuse) {
  std::optional<SendChannel<int>> callback;
  const Flow<int> source =
      callback_flow<int>([&](ProducerScope<int>& out) { callback.emplace(out); });
  EXPECT_THAT(story(source), HasSubstr("await_close"));
  EXPECT_THROW(run_test([&] { return callback.value().send(1); }), Misuse);
}

TEST(FlowEnding, ProduceInClaimsAConsumedChannelAtOnceEvenBehindABuffer) {
  run_test([](Scope& test) {
    const Channel<int> channel;
    channel.close();
    const Flow<int> once = consume_as_flow(channel) | flows::buffer();
    const ReceiveChannel<int> first = once | flows::produce_in(test);
    EXPECT_THROW(static_cast<void>(once | flows::produce_in(test)), Misuse);
  });
}

TEST(FlowEnding, OnCompletionCanTellWhyItWasCancelled) {
  EventLog log;
  const auto log_reason = [&log](const Result<>& /*outcome*/) -> Task<> {
    const Job job = co_await current_job();
    log.add(std::string(job.cancel_reason()));
  };
  run_test([&](Scope& scope) -> Task<> {
    const Job job = timeline({}, 1000) | flows::on_completion(log_reason) | flows::launch_in(scope);
    co_await delay(1ms);
    co_await job.cancel_and_join("tab closed");
  });
  EXPECT_THAT(log.events(), ElementsAre("tab closed"));
}

TEST(FlowEnding, TimeoutCancelsAProducerThatHasClosedItsChannel) {
  const Flow<int> closes = channel_flow<int>([](ProducerScope<int>& out) -> Task<> {
    co_await out.send(1);
    out.close();
    co_await await_cancellation();
  });
  EXPECT_EQ(timed_story(closes | flows::timeout(1s)), "1@0 completed@0");
}

TEST(FlowEnding, ACleanupMayJoinACallbackThatWaitsForRoomInProduceIn) {
  const Flow<int> events = callback_flow<int>([](ProducerScope<int>& out) -> Task<> {
    std::thread sender([channel = SendChannel<int>(out)] {
      const auto send_for_ever = [&] {
        for (;;) channel.send_blocking(1);
      };
      EXPECT_THROW(send_for_ever(), Abandoned);
    });
    co_await await_close(out, [&sender] { sender.join(); });
  });
  run_blocking([&](Scope& scope) -> Task<> {
    const ReceiveChannel<int> channel = events | flows::buffer(1) | flows::produce_in(scope);
    const int first = co_await channel.receive();
    EXPECT_EQ(first, 1);
    scope.job().cancel_children();
  });
}

}  // namespace
}  // namespace galpi::flow_tests
