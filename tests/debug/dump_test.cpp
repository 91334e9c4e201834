#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <string>
#include <system_error>
#include <thread>

#include <galpi/test.hpp>

#include "support/error_reports.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// The dump once everything that `launch` starts has suspended.
template <class F>
std::string dump_of(F launch, const DumpOptions& options = {}) {
  std::string dump;
  run_test([&](TestScope& test) {
    launch(test.background_scope());
    test.run_current();
    dump = dump_coroutines(options);
  });
  return dump;
}

std::string at_line(int line) { return "dump_test.cpp:" + std::to_string(line); }

constexpr int inner_line = __LINE__ + 1;
Task<> inner() { co_await delay(90min); }
Task<> outer() { co_await inner(); }

Task<> recurse(int depth) {
  if (depth == 0) co_return co_await await_cancellation();
  co_await recurse(depth - 1);
}

Task<> alternate(int depth) {
  if (depth == 0) co_return co_await await_cancellation();
  if (depth % 2 == 0) co_await alternate(depth - 1);
  co_await alternate(depth - 1);
}

Task<> lock_both(Mutex& first, Mutex& second) {
  const auto one = co_await first.lock();
  co_await yield();
  const auto other = co_await second.lock();
}

TEST(Dump, SaysSoIfThereIsNothing) { EXPECT_EQ(dump_coroutines(), "no coroutines\n"); }

TEST(Dump, QuotesTheFirstFewReasonsOfCancelledJobs) {
  run_test([](TestScope& test) {
    for (const char* reason : {"say \"no\"\n", "b", "b", "", "c", "d"}) {
      test.launch(yield()).cancel(reason);
    }
    EXPECT_THAT(dump_coroutines(), HasSubstr("6 x coroutine"));
    const std::string listed = "\"say \\\"no\\\"\\u000a\", \"b\", \"c\"";
    EXPECT_THAT(dump_coroutines(), HasSubstr(", cancelled: " + listed + " and others\n"));
    EXPECT_THAT(dump_coroutines({.format = DumpFormat::json}),
                HasSubstr("\"cancel_reasons\": [" + listed + "], \"more_cancel_reasons\": true"));
  });
}

constexpr int timed_line = __LINE__ + 1;
Task<> timed_race() { co_await with_timeout(2h, race(inner(), outer())); }

TEST(Dump, ShowsUsersLinesInPlaceOfGalpis) {
  const std::string dump = dump_of([](Scope& scope) { scope.launch(timed_race()); });
  EXPECT_THAT(dump, ContainsRegex("scope on test, from [^ ]*" + at_line(timed_line)));
  EXPECT_THAT(dump, HasSubstr(at_line(inner_line)));
  EXPECT_THAT(dump, Not(HasSubstr(".hpp")));
}

TEST(Dump, GivesNameDispatcherWaitAndCalls) {
  const int line = __LINE__ + 1;
  const auto dump = dump_of([](Scope& scope) { scope.launch(CoroutineName("nap"), outer()); });
  EXPECT_THAT(dump, ContainsRegex("coroutine \"nap\" on test, from [^\n]*" + at_line(line) +
                                  "\n +waits for a delay of [^\n]+\n +at [^\n]*" +
                                  at_line(inner_line) + " in [^\n]*inner[^\n]*\n +at [^\n]*" +
                                  at_line(inner_line + 1) + " in [^\n]*outer"));
}

TEST(Dump, TellsTheStatesApart) {
  const Channel<int> channel;
  const auto dump = dump_of([&](Scope& scope) {
    scope.launch(CoroutineName("lazy"), CoroutineStart::lazy, outer());
    scope.launch(CoroutineName("reader"), channel.receive());
    const Job parent =
        scope.launch(CoroutineName("parent"), [](Scope& own) { own.launch(outer()); });
    scope.launch(CoroutineName("joiner"), parent.join());
    scope.launch(CoroutineName("cleaner"), [](Scope& own) -> Task<> {
      own.cancel();
      co_await non_cancellable(outer());
    });
  });
  EXPECT_THAT(dump, ContainsRegex("\"lazy\"[^\n]*\n +is lazy"));
  EXPECT_THAT(dump, ContainsRegex("\"reader\"[^\n]*\n +waits for an element from a channel"));
  EXPECT_THAT(dump, ContainsRegex("\"parent\"[^\n]*\n +waits for its children"));
  EXPECT_THAT(dump, ContainsRegex("\"joiner\"[^\n]*\n +waits for the job made at"));
  EXPECT_THAT(dump, ContainsRegex("\"cleaner\"[^\n]*, cancelled\n +waits for a scope\n +at "
                                  "[^\n]*dump_test[^\n]*\n +#[0-9]+ scope \"cleaner\""));
  EXPECT_THAT(dump, HasSubstr("is running on this thread"));
}

TEST(Dump, FollowsAJoblessCoroutineIntoItsScope) {
  const CompletableDeferred<> end;
  const auto body = [&]() -> Task<> { co_await coroutine_scope(end.await()); };
  start_coroutine(body(), Continuation<void>(CoroutineName("free"), [](const Result<>&) {}));
  EXPECT_THAT(dump_coroutines(),
              ContainsRegex("^#1 jobless coroutine \"free\" on unconfined\n +waits for a scope\n"
                            " +at [^\n]*\n  #2 scope [^\n]*\n +waits for the job made at"));
  end.complete();
  EXPECT_EQ(dump_coroutines(), "no coroutines\n");
}

TEST(Dump, FoldsACrowdButKeepsADeadlockInItApart) {
  Mutex left;
  Mutex right;
  const int crowd = 100'000;
  const auto dump = dump_of([&](Scope& scope) {
    for (int index = 0; index < crowd + 2; ++index) {
      scope.launch(CoroutineName("w" + std::to_string(index)),
                   index == 1 ? lock_both(right, left) : lock_both(left, right));
    }
  });
  EXPECT_THAT(dump, ContainsRegex("\"w0\" on[^\n]*\n +waits for a mutex, held by #4 \"w1\""));
  EXPECT_THAT(dump, ContainsRegex("#4 coroutine \"w1\"[^\n]*\n[^\n]*held by #3 \"w0\""));
  EXPECT_THAT(dump, HasSubstr("100000 x coroutine \"w2\", \"w3\", \"w4\" and others on test"));
  EXPECT_LT(std::ranges::count(dump, '\n'), 20);
}

TEST(Dump, FoldsOnlyIfAsked) {
  const auto launch = [](Scope& scope) {
    for (int hours = 1; hours <= 4; ++hours) scope.launch(delay(hours * 1h));
  };
  EXPECT_THAT(dump_of(launch), AllOf(HasSubstr("#3 4 x coroutine"), HasSubstr("and other waits")));
  EXPECT_THAT(dump_of(launch, {.fold = false}),
              AllOf(HasSubstr("#7 coroutine"), Not(HasSubstr(" x "))));
}

TEST(Dump, ShortensDeepStacks) {
  const auto dump = dump_of([](Scope& scope) {
    scope.launch(recurse(1000));
    scope.launch(alternate(1000));
  });
  EXPECT_THAT(dump, AllOf(HasSubstr(", 1000 calls deep"), HasSubstr("and 937 more calls")));
}

TEST(Dump, KeepsANameOnItsLine) {
  const auto dump = dump_of([](Scope& scope) { scope.launch(CoroutineName("a\n\"b"), outer()); });
  EXPECT_THAT(dump, HasSubstr(R"("a\u000a\"b")"));
}

TEST(Dump, RefusesASignalThatCannotBeCaught) {
  EXPECT_THROW(dump_coroutines_on_signal(SIGKILL), std::system_error);
}

TEST(Dump, IsInTheReportOfAStuckTest) {
  Mutex left;
  Mutex right;
  const auto stuck = [&] {
    run_test([&](TestScope& test) {
      test.launch(CoroutineName("one"), lock_both(left, right));
      test.launch(CoroutineName("two"), lock_both(right, left));
    });
  };
  EXPECT_THAT(stuck, testing::ThrowsMessage<TestStuck>(
                         AllOf(HasSubstr("held by #4 \"two\""), HasSubstr("held by #3 \"one\""))));
}

TEST(UnhandledError, NamesItsCoroutineAndWhereThatWasLaunched) {
  const testing_support::ErrorReports reports;
  CoroutineScope scope(dispatchers::unconfined());
  const int line = __LINE__ + 1;
  scope.launch(CoroutineName("saver"), [] { throw std::runtime_error("disk full"); });
  EXPECT_THAT(reports.descriptions(),
              testing::ElementsAre(
                  AllOf(HasSubstr("\"saver\""), HasSubstr(at_line(line)), HasSubstr("disk full"))));
}

struct Bustle {
  Mutex mutex;
  int locked = 0;
  Channel<int> channel;
  std::atomic<int> received{0};
};

Task<> add_under_lock(Bustle& bustle) {
  const auto guard = co_await bustle.mutex.lock();
  co_await yield();
  ++bustle.locked;
}

// Every kind of wait, scope and root, ended in every way.
Task<> bustle_once(Bustle& bustle, Scope& scope) {
  scope.launch(add_under_lock(bustle));
  scope.launch(with_context(dispatchers::io(), add_under_lock(bustle)));
  scope.launch(bustle.channel.send(1));
  scope.launch([&bustle]() -> Task<> { bustle.received += co_await bustle.channel.receive(); });
  scope.launch(with_timeout_or_null(50us, recurse(20)));
  scope.launch(race(recurse(2), yield()));
  const Job victim = scope.launch(try_finally(outer(), yield()));
  const CompletableDeferred<> ended;
  start_coroutine(Task<>(coroutine_scope(add_under_lock(bustle))),
                  Continuation<void>(dispatchers::cpu(), [ended](auto&&) { ended.complete(); }));
  CoroutineScope owned;
  owned.launch(outer());
  co_await ended.await();
  co_await victim.cancel_and_join();
  co_await owned.cancel_and_join();
}

TEST(DumpStress, TwoThreadsDumpWhileThePoolsWork) {
  constexpr int lanes = 4;
  const int rounds = testing_support::stress_rounds(50);
  std::atomic<int> dumps_with_stacks{0};
  const auto dump_in_loop = [&](const std::stop_token& stop, DumpFormat format) {
    while (!stop.stop_requested()) {
      if (dump_coroutines({format}).find("add_under_lock") != std::string::npos) {
        ++dumps_with_stacks;
      }
      std::this_thread::sleep_for(20us);
    }
  };
  Bustle bustle;
  std::atomic<int> done{0};
  const std::jthread text(dump_in_loop, DumpFormat::text);
  const std::jthread json(dump_in_loop, DumpFormat::json);
  const auto lane = [&]() -> Task<> {
    for (int round = 0; round < rounds || dumps_with_stacks < 20; ++round, ++done) {
      co_await coroutine_scope([&](Scope& scope) { return bustle_once(bustle, scope); });
    }
  };
  run_blocking(dispatchers::cpu(), [&](Scope& scope) {
    for (int index = 0; index < lanes; ++index) scope.launch(lane);
  });
  EXPECT_EQ(bustle.locked, 3 * done);
  EXPECT_EQ(bustle.received, done);
}

}  // namespace
}  // namespace galpi
