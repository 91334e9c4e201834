// An element that its receiver never passed on comes back.

#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <tuple>
#include <vector>

#include <galpi/galpi.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<int> drain(const Channel<int>& channel) {
  std::vector<int> elements;
  while (const auto element = channel.try_receive()) elements.push_back(*element);
  return elements;
}

/// It has no share in the channel.
template <class T>
Task<> receive_plainly(const Channel<T>& channel, int* got = nullptr) {
  [[maybe_unused]] const T element = co_await channel.receive();
  if constexpr (std::is_same_v<T, int>) {
    if (got) *got = element;
  }
}

/// Hands `element` to a receiver, which will lose it on its turn.
template <class T>
void lose(Scope& scope, const Channel<T>& channel, T element) {
  const Job receiver = scope.launch(CoroutineStart::undispatched, receive_plainly(channel));
  EXPECT_EQ(channel.try_send(std::move(element)), ChannelStatus::ok);
  receiver.cancel();
}

TEST(GiveBack, EveryKindOfReceiverDoesItInOrderAndBeyondTheCapacity) {
  run_test([](TestScope& test) {
    const Channel<int> channel;
    const auto never = [](const auto& /*element*/) { ADD_FAILURE(); };
    test.launch(channel.receive());
    test.launch(channel.next());
    test.launch(select(on_receive(channel, never)));
    test.launch(select(on_next(channel, never)));
    test.launch(as_flow(channel) | flows::collect(never));
    test.launch(receive_plainly(channel));
    test.run_current();
    for (int element = 1; element <= 6; ++element) std::ignore = channel.try_send(element);
    test.job().cancel_children();
    test.run_current();
    EXPECT_EQ(channel.try_send(7), ChannelStatus::would_wait);
    EXPECT_THAT(drain(channel), ElementsAre(1, 2, 3, 4, 5, 6));
  });
}

TEST(GiveBack, KeepsTheOrderOfTheChannelInAnyOrderOfReturn) {
  run_test([](TestScope& test) {
    const Channel<int> channel(unlimited);
    std::vector<int> elements(300);
    std::iota(elements.begin(), elements.end(), 0);
    for (const int element : elements) std::ignore = channel.try_send(element);
    std::vector<Deferred<int>> takers(200);
    std::mt19937 random(1);
    for (int round = 0; round < 3; ++round) {
      for (auto& taker : takers)
        taker = test.async(CoroutineStart::undispatched, channel.receive());
      std::ranges::shuffle(takers, random);
      for (auto& taker : takers) taker = {};
    }
    EXPECT_EQ(drain(channel), elements);
  });
}

TEST(GiveBack, WakesAWaitingReceiverEvenOfAChannelWithNoHandle) {
  int got = 0;
  run_test([&](TestScope& test) {
    const Channel<int> channel;
    lose(test, channel, 1);
    test.launch(CoroutineStart::undispatched, receive_plainly(channel, &got));
  });
  EXPECT_EQ(got, 1);
}

TEST(GiveBack, FindsItsOwnChannelAmongManyThatComeAndGo) {
  LiveCounter counter;
  run_test([&](TestScope& test) {
    std::vector<std::optional<Channel<Tracked>>> channels(3000, std::nullopt);
    for (auto& channel : channels) lose(test, channel.emplace(), Tracked(counter));
    std::ranges::shuffle(channels, std::mt19937(1));
    // The new ones are likely to have the addresses of the old.
    for (std::size_t index = 0; index < channels.size(); index += 2) channels[index].emplace();
    test.run_current();
    EXPECT_EQ(counter.live(), 1500);
    for (std::size_t index = 0; index < channels.size(); ++index) {
      EXPECT_EQ(channels[index]->try_receive().has_value(), index % 2 == 1);
    }
  });
  EXPECT_EQ(counter.live(), 0);
}

TEST(GiveBack, AClosedChannelTakesItAndACancelledOneDiscardsIt) {
  run_test([](TestScope& test) {
    const Channel<int> closed;
    lose(test, closed, 1);
    closed.close();
    const Channel<int> cancelled_before;
    lose(test, cancelled_before, 2);
    cancelled_before.cancel();
    const Channel<int> cancelled_after;
    lose(test, cancelled_after, 3);
    test.run_current();
    cancelled_after.cancel();
    EXPECT_FALSE(closed.is_closed_for_receive());
    EXPECT_THAT(drain(closed), ElementsAre(1));
    for (const Channel<int>& channel : {closed, cancelled_before, cancelled_after}) {
      EXPECT_TRUE(channel.is_closed_for_receive());
    }
  });
}

TEST(GiveBack, RespectsTheDropPolicy) {
  run_test([](TestScope& test) {
    const auto left_in = [&](const Channel<int>& channel, int sent_before, int sent_after) {
      int element = 1;
      lose(test, channel, element);
      while (sent_before-- > 0) std::ignore = channel.try_send(++element);
      test.run_current();
      while (sent_after-- > 0) std::ignore = channel.try_send(++element);
      return drain(channel);
    };
    const Channel<int> newest(2, BufferOverflow::drop_oldest);
    EXPECT_THAT(left_in(newest, 2, 0), ElementsAre(2, 3));
    EXPECT_THAT(left_in(newest, 1, 1), ElementsAre(2, 3));
    EXPECT_THAT(left_in(newest, 0, 1), ElementsAre(1, 2));
    EXPECT_THAT(left_in(Channel<int>(1, BufferOverflow::drop_latest), 1, 1), ElementsAre(1, 2));
    const auto conflated = Channel<int>::conflated();
    EXPECT_THAT(left_in(conflated, 0, 1), ElementsAre(2));
    EXPECT_THAT(left_in(conflated, 0, 0), ElementsAre(1));
    lose(test, conflated, 1);
    std::ignore = conflated.try_send(2);
    EXPECT_THAT(drain(conflated), ElementsAre(2));
    test.run_current();
    EXPECT_THAT(drain(conflated), IsEmpty());
  });
}

TEST(GiveBack, EveryBuilderDoesItForACancelledCaller) {
  std::vector<int> reported;
  const Channel<int> plain(unlimited);
  const Channel<int> reporting(unlimited, BufferOverflow::suspend,
                               [&](int element) { reported.push_back(element); });
  run_test([&](TestScope& test) {
    for (const Channel<int>& channel : {plain, reporting}) {
      for (int element = 1; element <= 4; ++element) std::ignore = channel.try_send(element);
      test.launch([channel](Scope& scope) -> Task<> {
        scope.cancel();
        co_await outcome_of(coroutine_scope(channel.receive()));
        co_await outcome_of(supervisor_scope([&] { return channel.next(); }));
        co_await outcome_of(with_timeout(1s, channel.receive()));
        co_await outcome_of(with_timeout_or_null(1s, coroutine_scope(channel.receive())));
      });
    }
  });
  EXPECT_THAT(drain(plain), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(reported, ElementsAre(1, 2, 3, 4));
}

TEST(GiveBack, TheHopBackDoesItThroughATimeoutAndARace) {
  ThreadPool pool(1);
  const Channel<std::unique_ptr<int>> channel(1);
  ASSERT_EQ(channel.try_send(std::make_unique<int>(1)), ChannelStatus::ok);
  run_blocking([&](Scope& scope) {
    const Job caller = scope.launch(
        CoroutineStart::undispatched,
        with_context(pool.dispatcher(), with_timeout_or_null(1h, race(channel.receive()))));
    block_until([&] { return caller.children().empty(); });
    caller.cancel();
  });
  EXPECT_EQ(**channel.try_receive(), 1);
}

}  // namespace
}  // namespace galpi
