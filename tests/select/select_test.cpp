// The conformance programs pin select's order; these show its C++ side.

#include <gmock/gmock.h>

#include <array>
#include <chrono>
#include <list>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <galpi/test.hpp>

#include "support/error_reports.hpp"
#include "support/event_log.hpp"

namespace {

using namespace galpi;
using namespace galpi::testing_support;
using namespace std::chrono_literals;
using testing::ElementsAre;

/// A user's own source of events, for one thread, with its own kind of clause.
class Bell {
 public:
  class Rung final : public Clause {
   public:
    explicit Rung(Bell& bell) : bell_(bell) {}
    [[nodiscard]] int take() const { return tone_; }

   private:
    friend Bell;

    Entry enter(Caller /*caller*/) override {
      if (bell_.listener_) throw std::logic_error("taken");
      bell_.listener_ = this;
      return Entry::registered;
    }
    void withdraw() noexcept override { bell_.listener_ = nullptr; }

    Bell& bell_;
    int tone_ = 0;
  };

  bool ring(int tone) {
    if (!listener_ || !listener_->claim()) return false;
    listener_->tone_ = tone;
    listener_->commit();
    return true;
  }

 private:
  Rung* listener_ = nullptr;
};

TEST(Select, HandlersMaySuspendAndTakeMoveOnlyValues) {
  run_test([](TestScope& test) -> Task<> {
    const Channel<std::unique_ptr<int>> channel;
    test.launch(channel.send(std::make_unique<int>(4)));
    const auto slowly = [](const std::unique_ptr<int>& element) -> Task<int> {
      co_await delay(5ms);
      co_return *element;
    };
    const int result =
        co_await select(on_timeout(1s, [] { return -1; }), on_receive(channel, slowly));
    EXPECT_EQ(result, 4);
    EXPECT_EQ(test.elapsed(), 5ms);
  });
}

TEST(Select, BiasedPrefersTheFirstAndUnbiasedPicksEach) {
  std::array<int, 3> biased{};
  std::array<int, 3> unbiased{};
  run_test([&]() -> Task<> {
    const auto ready = [](int index) { return on_timeout(0s, [index] { return index; }); };
    for (int round = 0; round < 900; ++round) {
      const int first = co_await select(ready(0), ready(1), ready(2));
      const int any = co_await select_unbiased(ready(0), ready(1), ready(2));
      ++biased[first];
      ++unbiased[any];
    }
  });
  EXPECT_THAT(biased, ElementsAre(900, 0, 0));
  EXPECT_THAT(unbiased, testing::Each(testing::Gt(150)));  // Ten standard deviations below 300.
}

TEST(Select, TakesARunTimeRange) {
  run_test([](TestScope& test) -> Task<> {
    const std::vector<Channel<int>> channels(50);
    test.launch(channels[37].send(1));
    const auto case_for = [&](int index) {
      return on_receive(channels[index], [index](int element) { return index + element; });
    };
    std::list<decltype(case_for(0))> cases;
    for (int index = 0; index < 50; ++index) cases.push_back(case_for(index));
    const int result = co_await select_unbiased(std::move(cases));
    EXPECT_EQ(result, 38);
  });
  EXPECT_THROW(run_blocking(select(std::vector<SelectCase<>>())), Misuse);
}

TEST(Select, IsNotItsOwnPartner) {
  run_test([]() -> Task<> {
    const Channel<int> channel;
    const char winner = co_await select(on_send(channel, 1, [] { return 's'; }),
                                        on_receive(channel, [](int) { return 'r'; }),
                                        on_timeout(1s, [] { return 't'; }));
    EXPECT_EQ(winner, 't');
  });
}

TEST(Select, BorrowedElementStaysWithTheSenderUnlessItIsSent) {
  run_test([](TestScope& test) -> Task<> {
    const Channel<std::unique_ptr<int>> channel;
    auto element = std::make_unique<int>(3);
    const auto offer = [&] {
      return select(on_send(channel, std::ref(element), [] {}), on_timeout(1s, [] {}));
    };
    co_await offer();
    EXPECT_NE(element, nullptr);
    const auto received = test.async(channel.receive());
    co_await offer();
    EXPECT_EQ(element, nullptr);
    const auto delivered = co_await received.await();
    EXPECT_EQ(*delivered, 3);
  });
}

TEST(Select, OnNextSeesAPlainCloseAsTheEnd) {
  const Channel<int> channel;
  channel.close();
  EXPECT_FALSE(run_blocking(select(on_next(channel, [](std::optional<int> x) { return x; }))));
  EXPECT_THROW(run_blocking(select(on_receive(channel, [](int) {}))), ChannelClosed);
}

TEST(Select, UsersCanAddAKindOfClause) {
  run_test([](TestScope& test) -> Task<> {
    Bell bell;
    const auto listen = [&] {
      return select(on_clause(Bell::Rung(bell), [](int tone) { return tone; }),
                    on_timeout(1s, [] { return 0; }));
    };
    const auto heard = test.async(listen);
    test.run_current();
    EXPECT_TRUE(bell.ring(440));
    EXPECT_FALSE(bell.ring(880));
    const int tone = co_await heard.await();
    const int silence = co_await listen();
    EXPECT_EQ(tone, 440);
    EXPECT_EQ(silence, 0);
    EXPECT_FALSE(bell.ring(220));
  });
}

TEST(Select, ClauseThatThrowsWithdrawsTheOthers) {
  Bell bell;
  const auto rung = [&] { return on_clause(Bell::Rung(bell), [](int) {}); };
  EXPECT_THROW(run_blocking(select(rung(), rung())), std::logic_error);
  EXPECT_FALSE(bell.ring(1));
}

TEST(Select, ClosingThePoolCancelsATimeoutClause) {
  ThreadPool pool(1);
  CoroutineScope scope(pool.dispatcher());
  const Job job = scope.launch(select(on_timeout(1h, [] { ADD_FAILURE(); })));
  run_blocking(pool.dispatcher(), yield());
  pool.close();
  EXPECT_TRUE(job.outcome()->is_cancelled());
}

Task<int> answer_after(Duration wait, int answer, EventLog& log) {
  const OnExit note([&] { log.add("ended " + std::to_string(answer)); });
  co_await delay(wait);
  if (answer < 0) throw std::runtime_error("failed " + std::to_string(answer));
  co_return answer;
}

Task<int> failing_cleanup() {
  co_await try_finally(await_cancellation(), [] { throw std::runtime_error("cleanup"); });
  co_return 0;
}

TEST(Race, FirstWinsAndTheLosersEndBeforeItReturns) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    const int winner = co_await race(answer_after(3s, 3, log), answer_after(1s, 1, log),
                                     [&] { return answer_after(2s, 2, log); });
    log.add("won " + std::to_string(winner));
    EXPECT_EQ(test.elapsed(), 1s);
  });
  EXPECT_THAT(log.events(), ElementsAre("ended 1", "ended 3", "ended 2", "won 1"));
}

TEST(Race, FailingWinsTooAndKeepsTheLosersErrors) {
  EventLog log;
  run_test([&]() -> Task<> {
    std::vector<Task<int>> runners;
    runners.push_back(answer_after(2s, 2, log));
    runners.push_back(answer_after(1s, -1, log));
    runners.push_back(failing_cleanup());
    const Result<int> result = co_await outcome_of(race(std::move(runners)));
    EXPECT_EQ(message_of(result.error()), "failed -1");
    EXPECT_THAT(suppressed_errors(result.error()),
                ElementsAre(testing::ResultOf(message_of, "cleanup")));
  });
}

TEST(Race, LosersErrorDoesNotSpoilAWin) {
  const ErrorReports reports;
  EventLog log;
  EXPECT_EQ(run_blocking(race(failing_cleanup(), answer_after(0s, 1, log))), 1);
  EXPECT_THAT(reports.messages(), ElementsAre("cleanup"));
}

TEST(Race, CancellingTheCallerCancelsAll) {
  EventLog log;
  run_test([&]() -> Task<> {
    const auto result =
        co_await with_timeout_or_null(1s, race(answer_after(2s, 2, log), answer_after(3s, 3, log)));
    EXPECT_FALSE(result);
  });
  EXPECT_THAT(log.events(), ElementsAre("ended 2", "ended 3"));
  EXPECT_THROW(run_blocking(race(std::vector<Task<>>())), Misuse);
}

}  // namespace
