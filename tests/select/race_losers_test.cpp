// What becomes of the values of a race's losers.

#include <atomic>
#include <vector>

#include <galpi/galpi.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

using ::testing::ElementsAre;

/// A user's returnable operation. It is ready once its caller is cancelled, or at once.
class Coupon {
 public:
  Coupon(int number, bool is_late, std::vector<int>& returned)
      : number_(number), is_late_(is_late), returned_(&returned) {}

  bool suspend(Caller caller) const {
    if (is_late_) Job::of(caller).cancel();
    return false;
  }
  [[nodiscard]] int resume() const { return number_; }
  void give_back(int&& number) const noexcept { returned_->push_back(number); }

 private:
  int number_;
  bool is_late_;
  std::vector<int>* returned_;
};

static_assert(ReturnableOperation<Coupon> && !ReturnableBody<Task<int>>);

TEST(ReturnableOperation, GetsBackExactlyWhatReachesNobody) {
  std::vector<int> returned;
  run_test([&](TestScope& test) -> Task<> {
    const int won = co_await race(Coupon(1, false, returned), Coupon(2, false, returned));
    EXPECT_EQ(won, 1);
    co_await test.launch(Coupon(3, false, returned)).join();
    co_await test.launch(Coupon(4, true, returned)).join();
    co_await test.async(Coupon(5, false, returned)).await();
    co_await test.async(Coupon(6, false, returned)).join();
    co_await outcome_of(coroutine_scope([&] { return Coupon(7, true, returned); }));
    co_await test.async(race(give_after(1s, 0), with_timeout(1s, Coupon(8, false, returned))))
        .join();
  });
  EXPECT_THAT(returned, ElementsAre(4, 6, 7, 8));
}

TEST(RaceLoser, TakesNothingOnOneThreadWhateverItsBody) {
  run_test([](TestScope& test) -> Task<> {
    const Channel<int> left(1);
    const Channel<int> right(1);
    const auto twice = [](ReceiveChannel<int> channel) -> Task<int> {
      co_return 2 * co_await channel.receive();
    };
    for (const bool is_ready : {true, false}) {
      const auto fill = [&]() -> Task<> {
        if (!is_ready) co_await delay(1s);
        co_await left.send(1);
        co_await right.send(2);
      };
      test.launch(CoroutineStart::undispatched, fill);
      const int won = co_await race(twice(left), twice(right));
      EXPECT_EQ(won, 2);
      EXPECT_EQ(right.try_receive().value_or(0), 2);
    }
  });
}

TEST(RaceLoser, GivesBackAnElementThatItTookOnAnotherThread) {
  ThreadPool pool(2);
  const Channel<int> channel(1);
  ASSERT_EQ(channel.try_send(1), ChannelStatus::ok);
  std::atomic<bool> has_begun = false;
  const auto winner = [&] {
    block_until([&] { return has_begun.load(); });
    return 0;
  };
  const auto loser = [&](Scope& scope) {
    has_begun = true;
    block_until([&] { return !scope.is_active(); });
    return channel.receive();
  };
  EXPECT_EQ(run_blocking(pool.dispatcher(), race(winner, loser)), 0);
  EXPECT_EQ(channel.try_receive().value_or(0), 1);
}

TEST(Race, WithAReturnableBodyIsAwaitedOnce) {
  std::vector<int> returned;
  run_test([&]() -> Task<> {
    auto once = race(Coupon(1, false, returned));
    co_await once;
    const Result<int> again = co_await outcome_of(once);
    EXPECT_THROW(again.value(), Misuse);
  });
}

}  // namespace
}  // namespace galpi
