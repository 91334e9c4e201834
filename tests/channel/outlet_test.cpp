// A long unlimited channel keeps its oldest elements apart. Nothing that a user sees may differ.

#include <numeric>
#include <utility>
#include <vector>

#include <galpi/channel/channel.hpp>
#include <galpi/channel/channel_clauses.hpp>
#include <galpi/select/select.hpp>

#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

std::vector<int> numbers(int first, int end) {
  std::vector<int> all(static_cast<std::size_t>(end - first));
  std::iota(all.begin(), all.end(), first);
  return all;
}

Task<> send_all(Channel<int> channel, int first, int end) {
  for (int value = first; value < end; ++value) co_await channel.send(value);
}

TEST(LongChannel, KeepsItsOrderAmongSelectsAndElementsThatComeBack) {
  run_test([](TestScope& test) -> Task<> {
    const Channel<int> channel(unlimited);
    std::vector<int> received;
    for (int round = 0; round < 3; ++round) {
      co_await send_all(channel, 100 * round, 100 * round + 100);
      for (int step = 0; step < 20; ++step) {
        received.push_back(co_await channel.receive());
        co_await test.async(channel.receive()).join();  // Nobody reads it.
        received.push_back(co_await select(on_receive(channel, [](int value) { return value; })));
      }
    }
    channel.close();
    while (received.size() < 300) {
      EXPECT_FALSE(channel.is_closed_for_receive());
      received.push_back(co_await channel.receive());
    }
    EXPECT_TRUE(channel.is_closed_for_receive());
    EXPECT_EQ(received, numbers(0, 300));
  });
}

TEST(LongChannel, ReportsAllThatIsLeftNewestFirst) {
  for (const bool cancels : {true, false}) {
    std::vector<int> reported;
    run_test([&]() -> Task<> {
      const Channel<int> channel(unlimited, BufferOverflow::suspend,
                                 [&](int value) { reported.insert(reported.begin(), value); });
      co_await send_all(channel, 0, 100);
      co_await channel.receive();
      co_await send_all(channel, 100, 200);
      if (cancels) channel.cancel();
      EXPECT_EQ(reported.empty(), !cancels);
    });
    EXPECT_EQ(reported, numbers(1, 200));
  }
}

TEST(LongChannel, ReceiversOnSeveralThreadsGetEachElementOnceAndInOrder) {
  const ThreadPool pool(4);
  const int count = stress_rounds(100'000);
  std::vector<int> times(static_cast<std::size_t>(count));
  const Channel<int> channel(unlimited);
  run_blocking(pool.dispatcher(), [&](Scope& scope) -> Task<> {
    for (int receiver = 0; receiver < 3; ++receiver) {
      scope.launch([&]() -> Task<> {
        int last = -1;
        while (const auto value = co_await channel.next()) {
          EXPECT_LT(std::exchange(last, *value), *value);
          ++times[static_cast<std::size_t>(*value)];
        }
      });
    }
    co_await send_all(channel, 0, count);
    channel.close();
  });
  EXPECT_EQ(times, std::vector<int>(times.size(), 1));
}

}  // namespace
}  // namespace galpi
