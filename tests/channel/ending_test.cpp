// How a receiver learns that a channel has ended, and how it ends the channel itself.

#include <memory>
#include <vector>

#include <galpi/channel/channel_clauses.hpp>
#include <galpi/channel/produce.hpp>
#include <galpi/job/exception_handler.hpp>
#include <galpi/job/owned_scope.hpp>
#include <galpi/select/race.hpp>
#include <galpi/select/select.hpp>
#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

std::string text_of(const ChannelResult<int>& result) {
  if (result) return result.status == ChannelStatus::ok ? std::to_string(*result) : "not ok";
  if (result.status != ChannelStatus::closed) return "would wait";
  return result.error ? message_of(result.error) : "closed";
}

void end_in_way(int way, const Channel<int>& channel) {
  if (way == 0) channel.close();
  if (way == 1) channel.close(make_error("bad"));
  if (way == 2) channel.cancel();
}

Task<> count_for_ever(ProducerScope<int>& out) {
  for (int number = 1;; ++number) co_await out.send(number);
}

TEST(ReceiveCatching, GivesEveryEndAsAValue) {
  const Texts ends{"closed", "bad", "the channel, or its producer, was cancelled"};
  for (int way = 0; way < 3; ++way) {
    Texts seen;
    run_test([&](Scope& scope) -> Task<> {
      const Channel<int> channel;
      scope.launch([channel, way]() -> Task<> {
        co_await channel.send(1);
        co_await delay(1ms);
        end_in_way(way, channel);
      });
      for (int call = 0; call < 3; ++call) {
        seen.push_back(text_of(co_await channel.receive_catching()));
      }
      seen.push_back(co_await select(on_receive_catching(channel, text_of)));
      seen.push_back(text_of(channel.try_receive()));
    });
    const std::string& end = ends[static_cast<std::size_t>(way)];
    EXPECT_EQ(seen, (Texts{"1", end, end, end, end}));
  }
}

TEST(ReceiveCatching, ShowsWhyTheChannelWasCancelled) {
  const Channel<int> channel;
  channel.cancel("no more room");
  EXPECT_THAT(text_of(run_blocking(channel.receive_catching())), HasSubstr("no more room"));
}

TEST(ReceiveCatching, AWaiterThatIsCancelledLosesTheEndLikeAnyValue) {
  for (int way = 0; way < 3; ++way) {
    const Channel<int> channel;
    bool went_on = false;
    run_test([&](Scope& scope) {
      const Job waiter = scope.launch(CoroutineStart::undispatched, [&]() -> Task<> {
        static_cast<void>(co_await channel.receive_catching());
        went_on = true;
      });
      end_in_way(way, channel);
      waiter.cancel();
    });
    EXPECT_FALSE(went_on) << way;
  }
}

TEST(ReceiveCatching, ChecksNothingIfItNeedNotWait) {
  const Channel<int> channel;
  channel.cancel();
  int ends = 0;
  run_test([&](Scope& scope) {
    scope.launch([&](Scope& own) -> Task<> {
      own.cancel();
      const auto count = [&](const ChannelResult<int>& result) { ends += result.error ? 1 : 0; };
      count(co_await channel.receive_catching());
      co_await select(on_receive_catching(channel, count));
    });
  });
  EXPECT_EQ(ends, 2);
}

TEST(ReceiveCatching, TheLoserOfARaceGivesItsElementBack) {
  const Channel<std::unique_ptr<int>> first;
  const Channel<std::unique_ptr<int>> second;
  run_test([&](Scope& scope) -> Task<> {
    scope.launch([&]() -> Task<> {
      co_await delay(1ms);
      co_await first.send(std::make_unique<int>(1));
      co_await second.send(std::make_unique<int>(2));
    });
    const auto winner = co_await race(first.receive_catching(), second.receive_catching());
    EXPECT_EQ(*winner.value(), 1);
  });
  EXPECT_EQ(*second.try_receive().value(), 2);
}

TEST(ChannelIsEmpty, OnlyWhileAReceiveWouldWait) {
  const Channel<int> channel;
  std::vector<bool> seen{channel.is_empty()};
  run_test([&](Scope& scope) -> Task<> {
    scope.launch(CoroutineStart::undispatched, channel.send(1));
    seen.push_back(channel.is_empty());
    static_cast<void>(co_await channel.receive());
    seen.push_back(channel.is_empty());
  });
  channel.close();
  seen.push_back(channel.is_empty());
  EXPECT_EQ(seen, (std::vector{true, false, true, false}));
}

TEST(Produce, AnErrorThatNoParentTakesReachesTheHandlerAndTheReceiver) {
  std::vector<std::string> handled;
  run_test([&](TestScope& test) -> Task<> {
    const CoroutineExceptionHandler handler(
        [&](const Context& /*context*/, const std::exception_ptr& error) {
          handled.push_back(message_of(error));
        });
    CoroutineScope owner(test.context() + handler);
    const auto channel =
        produce<int>(owner, [](ProducerScope<int>& /*out*/) { throw std::runtime_error("bad"); });
    EXPECT_EQ(text_of(co_await channel.receive_catching()), "bad");
  });
  EXPECT_EQ(handled, std::vector<std::string>{"bad"});
}

TEST(ChannelCapacity, ANegativeOneIsNamed) {
  EXPECT_THAT(thrown_by([] { return Channel<int>(-1); }), names_misuse("cannot be negative"));
  run_test([](TestScope& test) {
    const auto start = [&] {
      return produce<int>(test, static_cast<std::size_t>(-3), [](ProducerScope<int>& /*out*/) {});
    };
    EXPECT_THAT(thrown_by(start), names_misuse("cannot be negative, but is -3"));
  });
}

TEST(Consume, ToVectorGivesAllOrTheError) {
  const Channel<std::unique_ptr<int>> channel(unlimited);
  channel.send_blocking(std::make_unique<int>(1));
  channel.send_blocking(std::make_unique<int>(2));
  channel.close();
  const auto elements = run_blocking(channel.to_vector());
  ASSERT_EQ(elements.size(), 2U);
  EXPECT_EQ(*elements[1], 2);

  const Channel<int> failed;
  failed.close(make_error("bad"));
  EXPECT_EQ(thrown_by([&] { run_blocking(failed.to_vector()); }), described("bad"));
}

// In these, run_test would name a producer that is left waiting.
TEST(Consume, AResultStopsTheProducer) {
  run_test([](Scope& scope) -> Task<> {
    const auto numbers = produce<int>(scope, count_for_ever);
    const int first = co_await numbers.consume([&] { return numbers.receive(); });
    EXPECT_EQ(first, 1);
  });
}

TEST(Consume, AnErrorStopsTheProducer) {
  run_test([](Scope& scope) -> Task<> {
    const auto refuse = [](int /*number*/) { throw std::runtime_error("bad"); };
    const auto outcome =
        co_await outcome_of(produce<int>(scope, count_for_ever).consume_each(refuse));
    EXPECT_EQ(ending_of(outcome), "bad");
  });
}

TEST(Consume, ACancellationStopsTheProducer) {
  std::vector<int> seen;
  run_test([&](Scope& scope) -> Task<> {
    const auto note_slowly = [&](const int& number) -> Task<> {
      co_await delay(10ms);
      seen.push_back(number);
    };
    const auto numbers = produce<int>(scope, count_for_ever);
    static_cast<void>(co_await with_timeout_or_null(25ms, numbers.consume_each(note_slowly)));
  });
  EXPECT_EQ(seen, (std::vector{1, 2}));
}

}  // namespace
}  // namespace galpi
