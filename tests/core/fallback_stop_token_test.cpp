// The stop tokens that galpi has for a standard library without them. They are built everywhere.

#include <galpi/platform/fallback_stop_token.hpp>

#include <gmock/gmock.h>

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <type_traits>
#include <vector>

#include <galpi/platform/stop_token.hpp>

#include "support/stress.hpp"

namespace galpi::detail::fallback {
namespace {

using AnyStopCallback = stop_callback<std::function<void()>>;

#ifdef __cpp_lib_jthread
static_assert(std::is_same_v<galpi::stop_token, std::stop_token>);
static_assert(std::is_same_v<galpi::stop_source, std::stop_source>);
static_assert(std::is_same_v<galpi::stop_callback<void (*)()>, std::stop_callback<void (*)()>>);
#else
static_assert(std::is_same_v<galpi::stop_token, stop_token>);
#endif

TEST(FallbackStopToken, OnlyTheFirstRequestCountsAndEveryCopySeesIt) {
  stop_source source;
  stop_source copy = source;
  const stop_token token = source.get_token();
  EXPECT_TRUE(token == copy.get_token());
  EXPECT_FALSE(token == stop_source().get_token());
  EXPECT_FALSE(token.stop_requested());
  EXPECT_TRUE(copy.request_stop());
  EXPECT_FALSE(source.request_stop());
  EXPECT_TRUE(source.stop_requested());
  EXPECT_TRUE(token.stop_requested());
}

TEST(FallbackStopToken, AStopIsPossibleWhileASourceLivesOrOnceRequested) {
  EXPECT_FALSE(stop_token().stop_possible());
  stop_source first;
  const stop_token token = first.get_token();
  stop_source second = first;
  first = stop_source();
  stop_source third = std::move(second);
  EXPECT_TRUE(token.stop_possible());
  // NOLINTNEXTLINE(bugprone-use-after-move): the standard says what is left
  EXPECT_FALSE(second.stop_possible() || second.request_stop());
  third = first;
  EXPECT_FALSE(token.stop_possible());

  const stop_token stopped = first.get_token();
  first.request_stop();
  first = third = stop_source();
  EXPECT_TRUE(stopped.stop_possible());
}

TEST(FallbackStopToken, CallsEachLiveCallbackOnceAndALateOneAtOnce) {
  stop_source source;
  std::vector<int> calls;
  const stop_callback oldest(source.get_token(), [&] { calls.push_back(1); });
  std::optional<AnyStopCallback> gone(std::in_place, source.get_token(),
                                      [&] { calls.push_back(2); });
  const stop_callback move_only(source.get_token(),
                                [&, three = std::make_unique<int>(3)] { calls.push_back(*three); });
  const stop_callback unattached(stop_token(), [&] { calls.push_back(4); });
  gone.reset();
  source.request_stop();
  source.request_stop();
  EXPECT_THAT(calls, testing::UnorderedElementsAre(1, 3));
  const stop_callback late(source.get_token(), [&] { calls.push_back(5); });
  EXPECT_THAT(calls, testing::UnorderedElementsAre(1, 3, 5));
}

TEST(FallbackStopToken, ACallbackMayDestroyItselfAnotherAndTheSource) {
  struct Owner {
    stop_source source;
    std::optional<AnyStopCallback> first;
    std::optional<AnyStopCallback> second;
  };
  auto owner = std::make_unique<Owner>();
  int calls = 0;
  const auto destroy_all = [&] {
    ++calls;
    owner.reset();
  };
  owner->first.emplace(owner->source.get_token(), destroy_all);
  owner->second.emplace(owner->source.get_token(), destroy_all);
  EXPECT_TRUE(owner->source.request_stop());
  EXPECT_EQ(calls, 1);
}

TEST(FallbackStopToken, DestroyingACallbackWaitsForItsCallAndForNoOther) {
  stop_source source;
  std::atomic<int> calls = 0;
  std::atomic<int> running = 0;
  std::atomic<bool> may_return = false;
  std::atomic<bool> has_returned = false;
  const auto hold = [&](int which) {
    if (++calls == 1) return;
    running = which;
    while (!may_return) std::this_thread::yield();
    for (int turn = 0; turn < 100; ++turn) std::this_thread::yield();
    has_returned = true;
  };
  std::optional<AnyStopCallback> one(std::in_place, source.get_token(), [&] { hold(1); });
  std::optional<AnyStopCallback> two(std::in_place, source.get_token(), [&] { hold(2); });
  std::thread requester([&] { source.request_stop(); });
  while (running == 0) std::this_thread::yield();
  (running == 1 ? two : one).reset();
  may_return = true;
  (running == 1 ? one : two).reset();
  EXPECT_TRUE(has_returned);
  requester.join();
}

TEST(FallbackStopToken, ACallbackThatRacesTwoRequestsIsCalledOnce) {
  for (int round = 0; round < testing_support::stress_rounds(100); ++round) {
    stop_source source;
    int calls = 0;
    bool other_was_first = false;
    std::thread other([&] { other_was_first = source.request_stop(); });
    const stop_callback count(source.get_token(), [&] { ++calls; });
    const bool was_first = source.request_stop();
    other.join();
    ASSERT_NE(was_first, other_was_first);
    ASSERT_EQ(calls, 1);
  }
}

}  // namespace
}  // namespace galpi::detail::fallback
