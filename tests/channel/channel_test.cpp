// What the conformance programs cannot show: element types, lifetimes, views and plain threads.

#include <gmock/gmock.h>

#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <galpi/test.hpp>

#include "support/error_reports.hpp"
#include "support/live_counter.hpp"

namespace {

using namespace galpi;
using namespace galpi::testing_support;
using namespace std::chrono_literals;
using testing::ElementsAre;

template <class T>
concept CanSend = requires(T channel) { channel.send(1); };
template <class T>
concept CanReceive = requires(T channel) { channel.receive(); };
static_assert(CanSend<SendChannel<int>> && !CanReceive<SendChannel<int>>);
static_assert(!CanSend<ReceiveChannel<int>> && CanReceive<ReceiveChannel<int>>);

/// Its move throws when a shared countdown reaches zero.
struct Brittle {
  Brittle(int number, int& countdown) : value(number), moves_left(&countdown) {}
  // NOLINTNEXTLINE(performance-noexcept-move-constructor)
  Brittle(Brittle&& other) : value(other.value), moves_left(other.moves_left) {
    if (--*moves_left == 0) throw std::runtime_error("brittle");
  }

  int value;
  int* moves_left;
};

TEST(Channel, CarriesMoveOnlyElementsWithNoDefaultConstructor) {
  LiveCounter counter;
  std::vector<int> received;
  run_test([&](TestScope& test) -> Task<> {
    const ReceiveChannel<Tracked> channel =
        produce<Tracked>(test, 2, [&](ProducerScope<Tracked>& out) -> Task<> {
          for (int value = 0; value < 5; ++value) co_await out.send(Tracked(counter, value));
        });
    while (auto element = co_await channel.next()) received.push_back(element->value());
  });
  EXPECT_THAT(received, ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(counter.live(), 0);
}

TEST(Channel, FailedTrySendLeavesTheElementWithTheCaller) {
  const Channel<std::unique_ptr<int>> channel;
  auto element = std::make_unique<int>(7);
  // NOLINTBEGIN(bugprone-use-after-move)
  EXPECT_EQ(channel.try_send(std::move(element)), ChannelStatus::would_wait);
  channel.close();
  EXPECT_EQ(channel.try_send(std::move(element)), ChannelStatus::closed);
  EXPECT_THAT(element, testing::Pointee(7));
  // NOLINTEND(bugprone-use-after-move)
}

TEST(Channel, ThrowingMoveLeavesTheBufferAsItWas) {
  int moves_left = -1;
  const Channel<Brittle> channel(2);
  EXPECT_EQ(channel.try_send(Brittle(1, moves_left)), ChannelStatus::ok);
  moves_left = 1;
  EXPECT_THROW(static_cast<void>(channel.try_send(Brittle(2, moves_left))), std::runtime_error);
  EXPECT_EQ(channel.try_send(Brittle(3, moves_left)), ChannelStatus::ok);
  moves_left = 1;
  EXPECT_THROW(static_cast<void>(channel.try_receive()), std::runtime_error);
  EXPECT_EQ(channel.try_receive()->value, 1);
  EXPECT_EQ(channel.try_receive()->value, 3);
  EXPECT_EQ(channel.try_receive().status, ChannelStatus::would_wait);
}

// Whichever move throws, each element ends in one place, the order holds, and nobody hangs.
void pass_brittle_elements(std::size_t capacity, int failing_move) {
  constexpr int count = 6;
  int moves_left = failing_move;
  std::vector<int> places(count);
  std::vector<int> received;
  const Channel<Brittle> channel(capacity, BufferOverflow::suspend,
                                 [&](Brittle&& lost) { ++places[lost.value]; });
  run_test([&](TestScope& test) -> Task<> {
    test.launch([&]() -> Task<> {
      for (int value = 0; value < count; ++value) {
        bool was_handed_in = false;
        try {
          auto send = channel.send(Brittle(value, moves_left));
          was_handed_in = true;
          co_await send;
        } catch (const std::runtime_error&) {
          if (!was_handed_in) ++places[value];
        }
      }
      channel.close();
    });
    for (bool is_open = true; is_open;) {
      try {
        const Brittle element = co_await channel.receive();
        received.push_back(element.value);
        ++places[element.value];
      } catch (const ChannelClosed&) {
        is_open = false;
      } catch (const std::runtime_error& error) {
        EXPECT_STREQ(error.what(), "brittle");
      }
    }
  });
  EXPECT_THAT(places, testing::Each(1)) << capacity << ", move " << failing_move;
  EXPECT_TRUE(std::ranges::is_sorted(received));
  EXPECT_GE(received.size(), count - 1);
}

TEST(Channel, SurvivesAThrowAtEveryMove) {
  for (const std::size_t capacity : {0, 1, 2}) {
    for (int failing_move = 1; failing_move < 30; ++failing_move) {
      pass_brittle_elements(capacity, failing_move);
    }
  }
}

TEST(Channel, DestroyingItReportsWhatWasBuffered) {
  std::vector<int> lost;
  {
    const Channel<int> channel(unlimited, BufferOverflow::suspend,
                               [&](int x) { lost.push_back(x); });
    for (int value = 0; value < 300; ++value) ASSERT_EQ(channel.try_send(value), ChannelStatus::ok);
  }
  ASSERT_EQ(lost.size(), 300);
  EXPECT_TRUE(std::ranges::is_sorted(lost, std::greater()));
}

TEST(Channel, ErrorOfTheUndeliveredHandlerIsReported) {
  const ErrorReports reports;
  const auto channel = Channel<int>::conflated([](int) { throw std::runtime_error("handler"); });
  EXPECT_EQ(channel.try_send(1), ChannelStatus::ok);
  EXPECT_EQ(channel.try_send(2), ChannelStatus::ok);
  EXPECT_EQ(channel.try_receive(), 2);
  EXPECT_THAT(reports.messages(), ElementsAre("handler"));
}

TEST(Channel, WaiterOutlivesTheLastHandle) {
  run_test([](TestScope& test) -> Task<> {
    auto channel = std::make_unique<Channel<std::string>>();
    const auto receive = [&]() -> Task<std::string> { co_return co_await channel->receive(); };
    const auto served = test.async(receive);
    const auto unserved = test.async(receive);
    test.run_current();
    EXPECT_EQ(channel->try_send(std::string(100, 'x')), ChannelStatus::ok);
    channel.reset();
    const std::string text = co_await served.await();
    EXPECT_EQ(text.size(), 100);
    co_await unserved.cancel_and_join();
  });
}

TEST(Channel, StoredOperationKeepsItsChannel) {
  const auto last_element = []() -> Task<int> {
    const Channel<int> channel(1);
    EXPECT_EQ(channel.try_send(5), ChannelStatus::ok);
    return channel.receive();
  };
  EXPECT_EQ(run_blocking(last_element()), 5);
}

TEST(Channel, PlainThreadSendsWithBackPressure) {
  const Channel<int> channel(1);
  const std::jthread sender([&] {
    for (int value = 1; value <= 100; ++value) channel.send_blocking(value);
    channel.close();
    EXPECT_THROW(channel.send_blocking(0), ChannelClosed);
  });
  const int sum = run_blocking([&]() -> Task<int> {
    int total = 0;
    while (const auto value = co_await channel.next()) total += *value;
    co_return total;
  });
  EXPECT_EQ(sum, 5050);
}

TEST(Channel, SaysWhenEachSideIsClosed) {
  const Channel<int> channel(1);
  std::vector<bool> closings;
  const auto note = [&](const Result<>& how) { closings.push_back(how.is_success()); };
  channel.invoke_on_close(note);
  EXPECT_EQ(channel.try_send(1), ChannelStatus::ok);
  EXPECT_FALSE(channel.is_closed_for_send());
  channel.close();
  EXPECT_TRUE(channel.is_closed_for_send());
  EXPECT_FALSE(channel.is_closed_for_receive());
  channel.cancel();
  EXPECT_TRUE(channel.is_closed_for_receive());
  channel.invoke_on_close(note);
  EXPECT_THAT(closings, ElementsAre(true, true));
}

TEST(Channel, NamesMisuse) {
  Channel<int> channel(2);
  const auto send_twice = [&]() -> Task<> {
    auto send = channel.send(1);
    co_await send;
    co_await send;
  };
  EXPECT_THROW(run_blocking(send_twice), Misuse);
  const Channel<int> taken = std::move(channel);
  EXPECT_THROW(channel.close(), Misuse);  // NOLINT(bugprone-use-after-move)
}

TEST(Channel, CancellingWaitersAmongAHundredThousandKeepsTheOthersInOrder) {
  constexpr int count = 100'000;
  std::vector<int> received;
  run_test([&](TestScope& test) -> Task<> {
    const Channel<int> channel;
    std::vector<Job> senders;
    senders.reserve(count);
    for (int value = 0; value < count; ++value) senders.push_back(test.launch(channel.send(value)));
    co_await yield();
    // From the middle outwards, which is the worst order for a search from either end.
    for (int step = 0; step < count / 2 - 2; ++step) {
      senders[count / 2 + step].cancel();
      senders[count / 2 - 1 - step].cancel();
    }
    while (const auto element = channel.try_receive()) received.push_back(*element);
  });
  EXPECT_THAT(received, ElementsAre(0, 1, count - 2, count - 1));
}

TEST(Channel, UnlimitedOneGivesItsMemoryBackOnceDrained) {
  constexpr std::size_t megabyte = 1 << 20;
  const std::size_t before = detail::pool_reserved_bytes();
  const Channel<std::array<long, 8>> channel(unlimited);
  for (long value = 0; value < 300'000; ++value) {
    ASSERT_EQ(channel.try_send({value}), ChannelStatus::ok);
  }
  for (long value = 0; value < 300'000; ++value) ASSERT_EQ((*channel.try_receive())[0], value);
  const auto is_back = [&] { return detail::pool_reserved_bytes() < before + 3 * megabyte; };
  for (int polls = 0; polls < 3000 && !is_back(); ++polls) std::this_thread::sleep_for(20ms);
  EXPECT_TRUE(is_back());
}

TEST(Produce, ClosesAfterItsChildrenAndPassesOnItsError) {
  std::vector<int> received;
  std::string caught;
  const ErrorReports reports;
  CoroutineScope scope(supervising);
  const auto channel = produce<int>(scope, unlimited, [](ProducerScope<int>& out) {
    out.launch([&out]() -> Task<> {
      co_await out.send(1);
      throw std::runtime_error("producer");
    });
  });
  run_blocking([&]() -> Task<> {
    try {
      while (const auto element = co_await channel.next()) received.push_back(*element);
    } catch (const std::runtime_error& error) {
      caught = error.what();
    }
  });
  EXPECT_THAT(received, ElementsAre(1));
  EXPECT_EQ(caught, "producer");
  EXPECT_THAT(reports.messages(), ElementsAre("producer"));
}

TEST(Produce, CancellingEitherEndEndsTheOther) {
  const auto idle = [](ProducerScope<int>&) { return await_cancellation(); };
  run_test([&](TestScope& test) -> Task<> {
    produce<int>(test, idle).cancel();  // Or the test would never finish.
    const auto channel = produce<int>(test, idle);
    test.job().cancel_children();
    const auto result = co_await outcome_of(channel.receive());
    EXPECT_THROW(static_cast<void>(result.value()), Abandoned);
  });
}

}  // namespace
