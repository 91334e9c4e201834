// What galpi declares only to refuse a mistake must not compete with a user's own overloads.

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include <galpi/channel/produce.hpp>
#include <galpi/time/retry.hpp>
#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"

namespace galpi::own_overloads {
namespace {

// NOLINTBEGIN(misc-unused-using-decls): these are the overloads that must lose
using galpi::produce;
using galpi::retry;
using galpi::with_timeout;
// NOLINTEND(misc-unused-using-decls)
using namespace std::chrono_literals;

std::string_view reply(int /*value*/) { return "value"; }
std::string_view reply(Task<int> /*task*/) { return "task"; }

TEST(OwnOverloads, TakeAnOperationAsATask) {
  const Channel<int> channel;
  const CompletableDeferred<int> deferred;
  EXPECT_EQ(reply(1), "value");
  EXPECT_EQ(reply(channel.receive()), "task");
  EXPECT_EQ(reply(deferred.await()), "task");
}

std::string_view limit(Duration /*time*/) { return "time"; }
std::string_view limit(std::optional<int> /*count*/) { return "count"; }

TEST(OwnOverloads, DoNotTakeANumberForADuration) {
  EXPECT_EQ(limit(1s), "time");
  EXPECT_EQ(limit(5), "count");
  EXPECT_EQ(std::vector<Duration>{3}.size(), 3U);
}

template <class T>
bool produce(const SendChannel<T>& /*out*/) {
  return true;
}
int retry(int attempts, const std::function<void()>& /*body*/) { return attempts; }
int with_timeout(int milliseconds, const std::function<void()>& /*body*/) { return milliseconds; }

TEST(OwnOverloads, MayHaveTheNameOfABuilder) {
  EXPECT_TRUE(produce<int>(Channel<int>()));
  EXPECT_EQ(retry(3, [] {}), 3);
  EXPECT_EQ(with_timeout(100, [] {}), 100);
}

}  // namespace
}  // namespace galpi::own_overloads
