#include <gmock/gmock.h>

#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <galpi/test.hpp>

namespace galpi {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

void require(bool condition, const char* complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

template <class B>
std::optional<ExplorationFailed> failure_of(const B& body, const ExploreOptions& options = {}) {
  try {
    explore(options, body);
  } catch (const ExplorationFailed& failure) {
    return failure;
  }
  return std::nullopt;
}

template <class B>
std::string report_of(const B& body, const ExploreOptions& options = {}) {
  const auto failure = failure_of(body, options);
  return failure ? failure->what() : "passed";
}

// ---- Five planted bugs, each of which passes in run_test's order ----

Task<> lost_update(TestScope& /*test*/, bool is_fixed) {
  Mutex mutex;
  int balance = 0;
  const auto deposit = [&]() -> Task<> {
    auto guard = co_await mutex.lock();
    const int seen = balance;
    if (!is_fixed) {
      guard.release();
      guard = co_await mutex.lock();
    }
    balance = seen + 1;
  };
  co_await coroutine_scope([&](Scope& scope) {
    scope.launch(dispatchers::cpu(), deposit);
    scope.launch(dispatchers::cpu(), deposit);
  });
  require(balance == 2, "an update was lost");
}

Task<> lock_in_order(Mutex& first, Mutex& second) {
  const auto one = co_await first.lock();
  const auto other = co_await second.lock();
}

Task<> lock_order(TestScope& /*test*/, bool is_fixed) {
  Mutex left;
  Mutex right;
  co_await coroutine_scope([&](Scope& scope) {
    scope.launch(CoroutineName("one"), lock_in_order(left, right));
    scope.launch(CoroutineName("two"),
                 is_fixed ? lock_in_order(left, right) : lock_in_order(right, left));
  });
}

Task<> element_lost_on_cancel(TestScope& test, bool is_fixed) {
  int accounted_for = 0;
  const Channel<int> channel(1);
  co_await coroutine_scope([&](Scope& scope) {
    test.may_cancel(scope.launch([&]() -> Task<> {
      co_await channel.receive();
      if (!is_fixed) co_await yield();
      ++accounted_for;
    }));
    scope.launch(channel.send(7));
  });
  if (channel.try_receive()) ++accounted_for;
  require(accounted_for == 1, "an element was lost");
}

Task<> missed_wake_up(TestScope& /*test*/, bool is_fixed) {
  bool is_ready = false;
  const Channel<int> doorbell(is_fixed ? 1 : 0);  // With no buffer, it rings only if heard.
  co_await coroutine_scope([&](Scope& scope) {
    scope.launch(CoroutineName("sleeper"), [&]() -> Task<> {
      if (is_ready) co_return;
      co_await with_context(dispatchers::io(), [] {});
      co_await doorbell.receive();
    });
    scope.launch([&]() -> Task<> {
      co_await with_context(dispatchers::io(), [] {});
      is_ready = true;
      static_cast<void>(doorbell.try_send(1));
    });
  });
}

Task<> cleanup_skipped_on_cancel(TestScope& test, bool is_fixed) {
  bool is_open = false;
  const auto use = [&]() -> Task<> {
    is_open = true;
    co_await delay(1s);
  };
  const auto close = [&]() -> Task<> {
    co_await with_context(dispatchers::io(), [&] { is_open = false; });
  };
  co_await coroutine_scope([&](Scope& scope) {
    test.may_cancel(scope.launch([&]() -> Task<> {
      if (is_fixed) co_return co_await try_finally(use, close);
      co_await use();
      co_await close();
    }));
  });
  require(!is_open, "the file was left open");
}

struct PlantedBug {
  const char* name;
  Task<> (*scene)(TestScope&, bool is_fixed);
  const char* symptom;

  [[nodiscard]] auto body(bool is_fixed) const {
    return [this, is_fixed](TestScope& test) { return scene(test, is_fixed); };
  }
};

void PrintTo(const PlantedBug& bug, std::ostream* out) { *out << bug.name; }

class Planted : public testing::TestWithParam<PlantedBug> {};

TEST_P(Planted, IsFoundAndItsSeedReplaysIt) {
  const auto body = GetParam().body(false);
  EXPECT_NO_THROW(run_test({.virtual_dispatchers = true}, body));
  const auto failure = failure_of(body);
  ASSERT_TRUE(failure);
  const std::string report = failure->what();
  const std::string replay = report_of(body, {.replay = failure->seed()});
  EXPECT_THAT(report, HasSubstr(GetParam().symptom));
  EXPECT_EQ(replay.substr(replay.find(" failed")), report.substr(report.find(" failed")));
  RecordProperty("found", report.substr(0, report.find(" failed")));
}

TEST_P(Planted, PassesOnceFixed) { EXPECT_EQ(report_of(GetParam().body(true)), "passed"); }

INSTANTIATE_TEST_SUITE_P(
    Explore, Planted,
    testing::Values(PlantedBug{"LostUpdate", lost_update, "an update was lost"},
                    PlantedBug{"LockOrder", lock_order, "waits for a mutex, held by"},
                    PlantedBug{"LostElement", element_lost_on_cancel, "an element was lost"},
                    PlantedBug{"MissedWakeUp", missed_wake_up, "an element from a channel"},
                    PlantedBug{"SkippedCleanup", cleanup_skipped_on_cancel, "was left open"}),
    testing::PrintToStringParamName());

// ---- The rules ----

constexpr std::size_t few = 100;

/// The orders in which three coroutines get through a lock of their own on the dispatcher.
template <class F>
std::set<std::string> orders_on(F make_dispatcher) {
  std::set<std::string> orders;
  explore({.schedules = 3 * few, .inject_cancellation = false}, [&]() -> Task<> {
    std::string order;
    const Dispatcher dispatcher = make_dispatcher();
    co_await coroutine_scope([&](Scope& scope) {
      for (const char letter : {'a', 'b', 'c'}) {
        scope.launch(dispatcher, [&order, letter]() -> Task<> {
          Mutex mutex;
          const auto guard = co_await mutex.lock();
          order += letter;
        });
      }
    });
    orders.insert(order);
  });
  return orders;
}

TEST(Explore, ReordersPoolsButNotWhatPromisesAnOrder) {
  EXPECT_EQ(orders_on(dispatchers::cpu).size(), 6);
  EXPECT_EQ(orders_on(dispatchers::io).size(), 6);
  EXPECT_THAT(orders_on(dispatchers::main), ElementsAre("abc"));
  EXPECT_THAT(orders_on([] { return dispatchers::cpu().limited_parallelism(1); }),
              ElementsAre("abc"));
  EXPECT_THAT(orders_on([] { return *dispatchers::cpu().single_thread(); }), ElementsAre("abc"));
}

TEST(Explore, LetsAnUndispatchedStartRunUntilItReallySuspends) {
  const auto body = [](TestScope& test) {
    const auto has_run = std::make_shared<bool>();
    test.launch(CoroutineStart::undispatched, [has_run]() -> Task<> {
      Mutex mutex;
      const auto guard = co_await mutex.lock();
      *has_run = true;
    });
    require(*has_run, "it was preempted");
  };
  EXPECT_EQ(report_of(body, {.schedules = few}), "passed");
}

TEST(Explore, CancelsTheTestItselfAtEachSuspensionInTurn) {
  std::vector<int> reached;
  explore({.schedules = 12}, [&]() -> Task<> {
    reached.push_back(0);
    for (int step = 0; step < 3; ++step, ++reached.back()) co_await yield();
  });
  // The second schedule cancels it before it starts, and every other one does not cancel.
  EXPECT_THAT(reached, ElementsAre(3, 3, 0, 3, 1, 3, 2, 3, 3, 3));
}

TEST(Explore, UnwindsACancelledTestAfterItsChildren) {
  const auto body = [](TestScope& test) -> Task<> {
    Mutex mutex;  // It aborts if it is destroyed while held.
    const Job child = test.launch([&]() -> Task<> {
      const auto guard = co_await mutex.lock();
      co_await delay(1s);
    });
    co_await child.join();
  };
  EXPECT_EQ(report_of(body, {.schedules = few}), "passed");
}

TEST(Explore, KeepsTheStandardDispatchersInVirtualTime) {
  const auto thread = std::this_thread::get_id();
  const auto body = [&](TestScope& test) -> Task<> {
    for (const auto& each : {dispatchers::cpu(), dispatchers::io(), dispatchers::main()}) {
      co_await with_context(each, [&]() -> Task<> {
        co_await delay(1h);
        require(std::this_thread::get_id() == thread, "it left the test's thread");
      });
    }
    require(test.elapsed() == 3h, "the clock is wrong");
  };
  EXPECT_EQ(report_of(body, {.schedules = few}), "passed");
  run_test({.virtual_dispatchers = true}, body);
  run_test([] { EXPECT_EQ(dispatchers::cpu().name(), "cpu"); });
}

TEST(Explore, ReportsTheSeedTheStepsAndTheCoroutinesAtTheFailure) {
  const auto body = [](TestScope& test) -> Task<> {
    test.launch(CoroutineName("bystander"), await_cancellation());
    test.launch(CoroutineName("culprit"), []() -> Task<> {
      co_await delay(2s);
      throw std::runtime_error("boom");
    });
    co_return;
  };
  EXPECT_THAT(report_of(body),
              AllOf(HasSubstr("schedule 1 failed"), HasSubstr(".replay = 0x100000000"),
                    HasSubstr("at 2 s:"), HasSubstr("\"culprit\" resumes at "), HasSubstr("boom"),
                    testing::ContainsRegex("\"bystander\" on [^\n]*\n +waits for cancellation")));
}

TEST(Explore, ASeedDecidesAnUnbiasedSelectToo) {
  std::string picks;
  const auto body = [&]() -> Task<> {
    const CompletableDeferred<> ready;
    ready.complete();
    for (int round = 0; round < 40; ++round) {
      auto left = on_join(ready, [] { return 'l'; });
      auto right = on_join(ready, [] { return 'r'; });
      picks += co_await select_unbiased(std::move(left), std::move(right));
    }
  };
  explore({.replay = 7ULL << 32U}, body);
  const std::string first = std::exchange(picks, {});
  explore({.replay = 7ULL << 32U}, body);
  EXPECT_EQ(picks, first);
  EXPECT_THAT(picks, AllOf(HasSubstr("l"), HasSubstr("r")));
}

TEST(Explore, FindsALeakedJob) {
  std::vector<std::unique_ptr<CoroutineScope>> forgotten;
  const auto body = [&] {
    forgotten.push_back(std::make_unique<CoroutineScope>());
    forgotten.back()->launch(CoroutineName("poller"), delay(1h));
  };
  EXPECT_THAT(report_of(body), AllOf(HasSubstr("leaked"), HasSubstr("\"poller\" on virtual cpu")));
}

Task<> spin() {
  for (;;) co_await yield();
}

TEST(Explore, FindsALeakedJobThatNeverRests) {
  std::optional<CoroutineScope> forgotten;
  EXPECT_THAT(report_of([&] { forgotten.emplace().launch(spin()); }), HasSubstr("leaked"));
}

TEST(Explore, EndsACancelledTestWhileBackgroundWorkNeverRests) {
  const auto body = [](TestScope& test) -> Task<> {
    test.background_scope().launch(spin());
    co_await yield();
  };
  EXPECT_EQ(report_of(body, {.schedules = few}), "passed");
}

TEST(Explore, FindsAnErrorInAScopeOfTheCodeUnderTest) {
  const auto body = []() -> Task<> {
    CoroutineScope scope;
    co_await scope.launch([] { throw std::runtime_error("stray"); }).join();
  };
  EXPECT_THAT(report_of(body), HasSubstr("stray"));
}

TEST(Explore, AsksAboutFailuresThatThrowNothing) {
  int runs = 0;
  EXPECT_THAT(report_of([&] { ++runs; },
                        {.inject_cancellation = false, .has_failed = [&] { return runs == 3; }}),
              HasSubstr("schedule 3 failed"));
}

TEST(Explore, RefusesToRunNothing) {
  EXPECT_THROW(explore({.schedules = 0}, [] {}), Misuse);
}

}  // namespace
}  // namespace galpi
