#include <galpi/test.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

TEST(ChannelSize, CountsBufferedAndReturnedElementsButNotWaitingSenders) {
  const Channel<int> channel(2);
  run_test([&](TestScope& test) -> Task<> {
    const Job receiver = test.launch(channel.receive());
    test.run_current();
    for (int element = 0; element < 3; ++element) co_await channel.send(element);
    test.background_scope().launch(channel.send(3));
    EXPECT_EQ(SendChannel<int>(channel).size(), 2);
    receiver.cancel();
    test.run_current();
    EXPECT_EQ(ReceiveChannel<int>(channel).size(), 3);
    co_await channel.receive();
    EXPECT_EQ(channel.size(), 2);
  });
  channel.cancel();
  EXPECT_EQ(channel.size(), 0);
}

TEST(ChannelSize, FollowsALongUnlimitedChannel) {
  constexpr std::size_t count = 5000;
  const Channel<std::size_t> channel(unlimited);
  for (std::size_t sent = 0; sent < count; ++sent) static_cast<void>(channel.try_send(+sent));
  run_test([&]() -> Task<> {
    for (std::size_t left = count; left > 0; --left) {
      EXPECT_EQ(channel.size(), left);
      co_await channel.receive();
    }
  });
  EXPECT_EQ(channel.size(), 0);
}

}  // namespace
}  // namespace galpi
