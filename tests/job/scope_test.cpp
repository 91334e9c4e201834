#include <atomic>
#include <latch>
#include <memory>
#include <utility>

#include <galpi/job/exception_handler.hpp>
#include <galpi/job/interruptible.hpp>
#include <galpi/job/try_finally.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

CoroutineExceptionHandler logging_to(EventLog& log) {
  return CoroutineExceptionHandler(
      [&log](const Context& /*context*/, const std::exception_ptr& error) {
        log.add("handled " + message_of(error));
      });
}

TEST(CoroutineScopeFunction, WaitsForItsChildrenAndGivesAnyKindOfValue) {
  int number = 0;
  run_test([&](TestScope& test) -> Task<> {
    const auto owned = co_await coroutine_scope([](Scope& scope) {
      scope.launch(delay(1s));
      return std::make_unique<int>(3);
    });
    EXPECT_EQ(*owned, 3);
    EXPECT_EQ(test.elapsed(), 1s);
    auto call = coroutine_scope([&]() -> int& { return number; });
    int& alias = co_await call;
    EXPECT_EQ(&alias, &number);
    const auto again = co_await outcome_of(call);
    EXPECT_THAT(describe_error(again.error()), names_misuse("already been awaited"));
  });
}

TEST(CoroutineScopeFunction, ThrowsTheFirstErrorWithTheLaterOnesAndDestroysTheValue) {
  LiveCounter counter;
  run_test([&]() -> Task<> {
    const auto result = co_await outcome_of(coroutine_scope([&](Scope& scope) {
      scope.launch(fail_when_cancelled("second"));
      scope.launch(fail_after(1s, "first"));
      static_cast<void>(scope.async(fail_when_cancelled("third")));
      return Tracked(counter);
    }));
    EXPECT_EQ(ending_of(result), "first");
    EXPECT_EQ(suppressed_messages(result.error()), (Texts{"second", "third"}));
    EXPECT_EQ(counter.live(), 0);
  });
}

TEST(CoroutineScopeFunction, KeepsTheErrorOfACleanupThatReplacedAChildsError) {
  run_test([]() -> Task<> {
    const auto result = co_await outcome_of(coroutine_scope([](Scope& scope) -> Task<> {
      const auto child = scope.async(fail_after(1s, "child"));
      co_await try_finally(child.await(), fail_after(1s, "cleanup"));
    }));
    EXPECT_EQ(ending_of(result), "child");
    EXPECT_EQ(suppressed_messages(result.error()), Texts{"cleanup"});
  });
}

TEST(SupervisorScope, GivesALaunchsErrorToTheHandlerOrElseReportsIt) {
  const ErrorReports reports;
  EventLog log;
  const CoroutineExceptionHandler broken(
      [](const Context& /*context*/, const std::exception_ptr& /*error*/) {
        throw std::runtime_error("broken handler");
      });
  run_blocking(supervisor_scope([&](Scope& scope) {
    scope.launch(logging_to(log), fail_after(0s, "a"));
    scope.launch(CoroutineName("upload"), fail_after(0s, "b"));
    scope.launch(broken, fail_after(0s, "c"));
    scope.launch([&] { log.add("sibling"); });
  }));
  EXPECT_EQ(log.events(), (Texts{"handled a", "sibling"}));
  ASSERT_EQ(reports.messages(), (Texts{"b", "c"}));
  EXPECT_THAT(reports.descriptions()[0], HasSubstr("coroutine \"upload\""));
  EXPECT_THAT(reports.descriptions()[1], HasSubstr("broken handler"));
}

TEST(WithContext, RunsElsewhereComesBackAndLosesItsValueToCancellation) {
  const ThreadPool pool(1);
  const Dispatcher elsewhere = pool.dispatcher();
  LiveCounter counter;
  const auto home = std::this_thread::get_id();
  const auto body = [&](Scope& scope) -> Task<> {
    const auto away = co_await with_context(elsewhere, [] { return std::this_thread::get_id(); });
    EXPECT_NE(away, home);
    const OnExit guard([&] { EXPECT_EQ(std::this_thread::get_id(), home); });
    co_await with_context(elsewhere, [&] { return scope.cancel(), Tracked(counter); });
    ADD_FAILURE() << "went on";
  };
  EXPECT_THROW(run_blocking(body), Cancelled);
  EXPECT_EQ(counter.live(), 0);
}

TEST(OutcomeOf, StopsUnwindingAndLeavesTheJobCancelled) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    const Job job = test.launch([&]() -> Task<> {
      const auto result = co_await outcome_of(give_after(1h, 1));
      log.add(ending_of(result));
      co_await non_cancellable(delay(1s));
      log.add("cleaned");
      co_await ensure_active();
      log.add("never");
    });
    co_await yield();
    co_await job.cancel_and_join();
    EXPECT_EQ(test.elapsed(), 1s);
  });
  EXPECT_EQ(log.events(), (Texts{"cancelled", "cleaned"}));
}

TEST(TryFinally, TellsItsSuspendingCleanupHowTheBodyEndedAndCarriesOn) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    const auto cleanup = [&](const Result<>& outcome) -> Task<> {
      co_await delay(1s);
      log.add(ending_of(outcome));
    };
    const auto value = co_await try_finally(give_after(1s, std::make_unique<int>(2)), cleanup);
    EXPECT_EQ(*value, 2);
    const auto failed = co_await outcome_of(try_finally(fail_after(1s, "bad"), cleanup));
    EXPECT_EQ(ending_of(failed), "bad");
    const Job job = test.launch(CoroutineStart::undispatched, try_finally(delay(1h), cleanup));
    co_await job.cancel_and_join();
    EXPECT_EQ(ending_of(job), "cancelled");
  });
  EXPECT_EQ(log.events(), (Texts{"success", "bad", "cancelled"}));
}

TEST(TryFinally, ACleanupsErrorReplacesTheOutcomeAndDefersCancellation) {
  EventLog log;
  const auto body = [&](Scope& scope) -> Task<> {
    const auto both = co_await outcome_of(try_finally(fail_after(0s, "a"), fail_after(0s, "b")));
    EXPECT_EQ(ending_of(both), "b");
    EXPECT_EQ(suppressed_messages(both.error()), Texts{"a"});
    scope.cancel();
    try {
      co_await try_finally(delay(1h), fail_after(1s, "cleanup"));
    } catch (const std::exception& error) {
      log.add(error.what());
    }
    co_await yield();
    log.add("never");
  };
  EXPECT_THROW(run_test(body), Cancelled);
  EXPECT_EQ(log.events(), Texts{"cleanup"});
}

TEST(RunInterruptible, GivesItsValueOrStopsItsTokenAndWaitsForTheBlock) {
  EventLog log;
  std::latch entered(1);
  run_blocking([&](Scope& scope) -> Task<> {
    const bool stopped =
        co_await run_interruptible([](stop_token token) { return token.stop_requested(); });
    EXPECT_FALSE(stopped);
    const Job job = scope.launch(CoroutineStart::undispatched,
                                 run_interruptible(dispatchers::io(), [&](stop_token token) {
                                   entered.count_down();
                                   block_until([&] { return token.stop_requested(); });
                                   log.add("stopped");
                                 }));
    entered.wait();
    co_await job.cancel_and_join();
    log.add(ending_of(job));
  });
  EXPECT_EQ(log.events(), (Texts{"stopped", "cancelled"}));
}

TEST(OwnedScope, ItsDestructorCancelsAndWaitsOnThePoolOrThisThreadsLoop) {
  static_assert(!std::is_copy_constructible_v<CoroutineScope>);
  EventLog log;
  const EventLoop loop;
  const auto cleanup = [&]() -> Task<> {
    co_await delay(1ms);
    log.add("cleaned");
  };
  for (const Context& context : {Context(), Context(loop.dispatcher())}) {
    {
      CoroutineScope scope(context);
      EXPECT_TRUE(scope.context().dispatcher() ==
                  context.dispatcher().value_or(dispatchers::cpu()));
      scope.launch(CoroutineStart::atomic, try_finally(await_cancellation(), cleanup));
    }
    log.add("destroyed");
  }
  EXPECT_EQ(log.events(), (Texts{"cleaned", "destroyed", "cleaned", "destroyed"}));
}

TEST(OwnedScope, AnErrorEndsAPlainOneButNotASupervisingOne) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    CoroutineScope plain(test.dispatcher() + logging_to(log));
    CoroutineScope lenient(supervising, plain.context());
    plain.launch(fail_after(1s, "plain"));
    lenient.launch(fail_after(2s, "lenient"));
    co_await delay(3s);
    plain.launch([&] { log.add("never"); });
    lenient.launch([&] { log.add("still works"); });
    co_await lenient.close().join();
    EXPECT_TRUE(lenient.launch([&] { log.add("never"); }).is_cancelled());
    co_await plain.cancel_and_join();
    co_await yield();
  });
  EXPECT_EQ(log.events(), (Texts{"handled plain", "handled lenient", "still works"}));
}

}  // namespace
}  // namespace galpi
