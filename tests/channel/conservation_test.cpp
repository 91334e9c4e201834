// Each element is received or reported exactly once, whoever is cancelled, on every kind of
// dispatcher. GALPI_STRESS scales it.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <optional>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include <galpi/galpi.hpp>

#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

class Ledger {
 public:
  Ledger(int count, std::size_t capacity, bool reports)
      : endings_(count), left_(make_channel(capacity, reports)), right_(make_channel(1, reports)) {}

  Task<> run(Scope& scope) {
    for (unsigned seed = 0; seed < 3; ++seed) scope.launch(consume(seed));
    for (int element = 0; element < std::ssize(endings_); ++element) {
      const Channel<int>& channel = element % 3 == 0 ? right_ : left_;
      co_await channel.send(element);
      if (element % 16 == 0) co_await delay(10us);
    }
    scope.job().cancel_children();
  }

  /// Once all have ended: how many elements did not end exactly once.
  long wrong() {
    for (const Channel<int>& channel : {left_, right_}) {
      while (const auto element = channel.try_receive()) end(element);
    }
    return std::ranges::count_if(endings_, [](const auto& endings) { return endings != 1; });
  }

 private:
  Channel<int> make_channel(std::size_t capacity, bool reports) {
    if (!reports) return Channel<int>(capacity);
    return Channel<int>(capacity, BufferOverflow::suspend, [this](int lost) { end(lost); });
  }

  void end(std::optional<int> element) {
    if (element) ++endings_[*element];
  }

  // Each attempt is cancelled from outside as well as by its own limit.
  Task<> consume(unsigned seed) {
    Scope scope = co_await current_scope();
    for (std::mt19937 random(seed);;) {
      const auto limit = std::chrono::microseconds(1 + random() % 40);
      const Job job = scope.launch(attempt(random() % 8, limit));
      if (random() % 2 == 0) {
        for (auto turns = random() % 4; turns > 0; --turns) co_await yield();
      } else {
        co_await with_timeout_or_null(std::chrono::microseconds(1 + random() % 80), job.join());
      }
      co_await job.cancel_and_join();
    }
  }

  Task<> attempt(unsigned way, Duration limit) {
    const auto take = [this](std::optional<int> element) { end(element); };
    if (way == 0) {
      end(co_await with_timeout_or_null(limit, left_.receive()));
    } else if (way == 1) {
      end(co_await race(left_.receive(), right_.receive()));
    } else if (way == 2) {
      std::vector<decltype(left_.next())> bodies;
      for (const auto* channel : {&left_, &right_, &left_}) bodies.push_back(channel->next());
      end(co_await race(std::move(bodies)));
    } else if (way == 3) {
      end(co_await with_context(dispatchers::cpu(), [this] { return left_.receive(); }));
    } else if (way == 4) {
      Scope scope = co_await current_scope();
      const Deferred<int> element = scope.async(right_.receive());
      end(co_await element.await());
    } else if (way == 5) {
      co_await select(on_receive(left_, take), on_next(right_, take));
    } else if (way == 6) {
      co_await with_timeout_or_null(limit, as_flow(left_) | flows::collect(take));
    } else {
      end(co_await with_timeout_or_null(
          limit, race(with_timeout(1h, left_.receive()), coroutine_scope(right_.receive()))));
    }
  }

  std::vector<std::atomic<int>> endings_;
  const Channel<int> left_, right_;
};

class Conservation : public ::testing::TestWithParam<std::string> {
 protected:
  [[nodiscard]] Context context() const {
    if (GetParam() == "pool") return pool_.dispatcher();
    if (GetParam() == "limited") return pool_.dispatcher().limited_parallelism(2);
    if (GetParam() == "io") return dispatchers::io();
    if (GetParam() == "unconfined") return dispatchers::unconfined();
    return {};
  }

 private:
  ThreadPool pool_{4};
};

TEST_P(Conservation, HoldsUnderTimeoutsRacesAndCancellation) {
  for (const bool reports : {false, true}) {
    for (const std::size_t capacity : {0, 4}) {
      Ledger ledger(stress_rounds(1500), capacity, reports);
      run_blocking(context(), [&](Scope& scope) { return ledger.run(scope); });
      EXPECT_EQ(ledger.wrong(), 0) << "capacity " << capacity << ", handler " << reports;
    }
  }
}

TEST_P(Conservation, HoldsForAnyBodyThatOnlyItsOwnLimitCancels) {
  const Channel<int> channel(1);
  int balance = 0;
  run_blocking(context(), [&]() -> Task<> {
    const auto body = [&]() -> Task<int> { co_return co_await channel.receive(); };
    for (int round = 0; round < stress_rounds(3000); ++round) {
      if (channel.try_send(round) == ChannelStatus::ok) ++balance;
      const auto element = co_await with_timeout_or_null(1us * (1 + round % 20), body);
      if (element) --balance;
    }
  });
  EXPECT_EQ(balance, channel.try_receive() ? 1 : 0);
}

TEST_P(Conservation, ALostElementMayMeetTheEndOfItsChannel) {
  LiveCounter counter;
  const Context elsewhere = context();
  run_blocking([&](Scope& scope) -> Task<> {
    for (int round = 0; round < stress_rounds(2000); ++round) {
      std::optional<Channel<Tracked>> channel(std::in_place);
      const auto body = [&]() -> Task<> { co_await channel->receive(); };
      const Job receiver = scope.launch(elsewhere, CoroutineStart::undispatched, body);
      std::ignore = channel->try_send(Tracked(counter));
      receiver.cancel();
      channel.reset();
      co_await receiver.join();
    }
  });
  EXPECT_EQ(counter.live(), 0);
}

INSTANTIATE_TEST_SUITE_P(On, Conservation,
                         ::testing::Values("loop", "pool", "limited", "io", "unconfined"),
                         [](const auto& row) { return row.param; });

}  // namespace
}  // namespace galpi
