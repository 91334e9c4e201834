#include <optional>
#include <utility>

#include <galpi/core/start_coroutine.hpp>

#include "support/joining_thread.hpp"
#include "support/runtime_test.hpp"

namespace galpi {
namespace {

Continuation<int> logging_to(EventLog& log, Context context = {}) {
  return {std::move(context), [&log](Result<int> result) {
            log.add(result.is_success() ? std::to_string(result.value()) : ending_of(result));
          }};
}

/// Suspends, and leaves its continuation in `place`.
template <class T, class Handle>
Task<T> park_in(std::optional<Handle>& place) {
  const auto keep = [&](Handle continuation) { place = std::move(continuation); };
  if constexpr (std::is_same_v<Handle, Continuation<T>>) {
    co_return co_await suspend_coroutine<T>(keep);
  } else {
    co_return co_await suspend_cancellable_coroutine<T>(keep);
  }
}

TEST(Continuation, IsResumedOnceAndNamesASecondResume) {
  EventLog log;
  Continuation<int> first = logging_to(log, CoroutineName("mine"));
  first.resume(1);
  const Continuation<int> second = std::move(first);
  EXPECT_EQ(second.context().get<CoroutineName>()->name(), "mine");
  EXPECT_THAT(thrown_by([&] { second.resume(2); }), names_misuse("already been resumed"));
  // NOLINTNEXTLINE(bugprone-use-after-move): that is the misuse
  EXPECT_THAT(thrown_by([&] { first.resume(3); }), names_misuse("moved from"));
  EXPECT_EQ(log.events(), Texts{"1"});
}

TEST(SuspendCoroutine, AResumeInsideTheBlockCostsNoDispatch) {
  EventLog log;
  int number = 0;
  run_test([&](TestScope& test) -> Task<> {
    test.launch([&] { log.add("other"); });
    co_await suspend_coroutine([](Continuation<> next) { next.resume(); });
    int& alias = co_await suspend_coroutine<int&>([&](auto next) { next.resume(number); });
    EXPECT_EQ(&alias, &number);
    log.add("resumed");
  });
  EXPECT_EQ(log.events(), (Texts{"resumed", "other"}));
}

TEST(SuspendCoroutine, ComesBackOnItsOwnThread) {
  std::optional<JoiningThread> other;
  const auto thread = run_blocking([&]() -> Task<std::thread::id> {
    co_await suspend_coroutine(
        [&](Continuation<> next) { other.emplace([next] { next.resume(); }); });
    co_return std::this_thread::get_id();
  });
  EXPECT_EQ(thread, std::this_thread::get_id());
}

TEST(SuspendCoroutine, CannotBeCancelledUntilItsLastHandleGoes) {
  run_test([](TestScope& test) -> Task<> {
    std::optional<Continuation<int>> kept;
    const Job job = test.background_scope().async(park_in<int>(kept));
    co_await yield();
    job.cancel();
    co_await delay(1h);
    EXPECT_EQ(ending_of(job), "unfinished");
    kept.reset();
    co_await job.join();
    EXPECT_TRUE(job.outcome()->is_cancelled());
  });
}

TEST(SuspendCoroutine, IsAbandonedWithItsLastHandle) {
  run_test([](TestScope& test) -> Task<> {
    std::optional<Continuation<int>> kept;
    const Job job = test.background_scope().async(park_in<int>(kept));
    co_await yield();
    kept.reset();
    co_await job.join();
    EXPECT_THAT(describe_error(job.outcome()->error()),
                HasSubstr(name_of_type<Abandoned>("galpi::Abandoned")));
  });
}

TEST(SuspendCoroutine, ThrowsWhatItsBlockThrowsAndKeepsTheErrorOfAResume) {
  run_test([]() -> Task<> {
    for (const bool resumes : {false, true}) {
      const auto block = [&](Continuation<> next) {
        if (resumes) next.resume_with_exception(make_error("resumed"));
        throw std::runtime_error("block");
      };
      const auto result = co_await outcome_of(suspend_coroutine(block));
      EXPECT_EQ(ending_of(result), "block");
      EXPECT_EQ(suppressed_messages(result.error()), Texts(resumes ? 1 : 0, "resumed"));
      co_await delay(1s);
    }
  });
}

TEST(SuspendCancellable, RunsItsHandlerInsideCancelAndDisposesOfALateValue) {
  EventLog log;
  LiveCounter counter;
  std::optional<CancellableContinuation<Tracked>> kept;
  run_test([&](TestScope& test) -> Task<> {
    const Job job = test.launch(CoroutineStart::undispatched, park_in<Tracked>(kept));
    EXPECT_TRUE(kept->is_active());
    kept->invoke_on_cancellation([&] { log.add("handler"); });
    job.cancel();
    log.add("cancel returned");
    co_return;
  });
  EXPECT_TRUE(kept->is_cancelled());
  EXPECT_THAT(thrown_by([&] { kept->invoke_on_cancellation([] {}); }), names_misuse("handler"));
  kept->resume(Tracked(counter), [&](Tracked /*value*/) { log.add("undelivered"); });
  EXPECT_EQ(counter.live(), 0);
  EXPECT_EQ(log.events(), (Texts{"handler", "cancel returned", "undelivered"}));
}

TEST(SuspendCancellable, LosesAValueToPromptCancellationButNeverAnError) {
  EventLog log;
  LiveCounter counter;
  std::optional<CancellableContinuation<Tracked>> kept;
  run_test([&](TestScope& test) -> Task<> {
    Scope& scope = test.background_scope();
    const Job loser = scope.async(CoroutineStart::undispatched, park_in<Tracked>(kept));
    kept->invoke_on_cancellation([&] { log.add("handler"); });
    kept->resume(Tracked(counter), [&](Tracked /*value*/) { log.add("undelivered"); });
    co_await loser.cancel_and_join();
    log.add(ending_of(loser));
    EXPECT_EQ(counter.live(), 0);

    const Job failer = scope.async(CoroutineStart::undispatched, park_in<Tracked>(kept));
    kept->resume_with_exception(make_error("error"));
    co_await failer.cancel_and_join();
    log.add(ending_of(failer));
  });
  EXPECT_EQ(log.events(), (Texts{"handler", "undelivered", "cancelled", "error"}));
}

TEST(SuspendCancellable, OnlyTheFirstTryResumeTakesItsArgument) {
  auto first = std::make_unique<int>(1);
  auto second = std::make_unique<int>(2);
  const auto race = [&](CancellableContinuation<std::unique_ptr<int>> next) {
    EXPECT_TRUE(next.try_resume(std::move(first)));
    EXPECT_FALSE(next.try_resume(std::move(second)));
    EXPECT_FALSE(next.try_resume_with_exception(make_error("late")));
  };
  EXPECT_EQ(*run_blocking(suspend_cancellable_coroutine<std::unique_ptr<int>>(race)), 1);
  EXPECT_TRUE(second);
}

TEST(SuspendCancellable, ReportsWhatALateHandlerThrows) {
  const ErrorReports reports;
  std::optional<CancellableContinuation<>> kept;
  run_test([&](TestScope& test) {
    test.launch(CoroutineStart::undispatched, park_in<void>(kept)).cancel();
  });
  kept->invoke_on_cancellation([] { throw std::runtime_error("handler"); });
  EXPECT_EQ(reports.messages(), Texts{"handler"});
}

TEST(StartCoroutine, GoesThroughTheDispatcherOrElseRunsAtOnceAndHasNoJob) {
  EventLog log;
  const auto count_jobs = []() -> Task<int> {
    const Job job = co_await current_job();
    const auto scope = co_await outcome_of(Task<>([]() -> Task<> { co_await current_scope(); }()));
    EXPECT_THAT(describe_error(scope.error()), names_misuse("no job"));
    co_return job ? 1 : 0;
  };
  run_test([&](TestScope& test) -> Task<> {
    start_coroutine(give_after(0s, 5), logging_to(log, test.dispatcher()));
    start_coroutine(count_jobs(), logging_to(log));
    co_await yield();
  });
  EXPECT_EQ(log.events(), (Texts{"0", "5"}));
}

TEST(StartUnintercepted, ReturnsTheResultOrElseResumesTheCompletion) {
  EventLog log;
  EXPECT_EQ(start_coroutine_unintercepted_or_return(give_after(0s, 1), logging_to(log))->value(),
            1);
  std::optional<Continuation<int>> kept;
  EXPECT_FALSE(start_coroutine_unintercepted_or_return(park_in<int>(kept), logging_to(log)));
  kept->resume(2);
  EXPECT_EQ(log.events(), Texts{"2"});
}

TEST(StartUnintercepted, LeavesTheContinuationOfASuspendedCallerUsable) {
  run_test([]() -> Task<> {
    for (const auto wait : {0s, 1s}) {
      const int number = co_await suspend_coroutine<int>([&](Continuation<int> next) {
        auto result = start_coroutine_unintercepted_or_return(give_after(wait, 7), next);
        if (result) next.resume_with(*result);
      });
      EXPECT_EQ(number, 7);
    }
    const auto dropped = co_await outcome_of(suspend_coroutine<int>([](Continuation<int> next) {
      EXPECT_TRUE(start_coroutine_unintercepted_or_return(give_after(0s, 7), std::move(next)));
    }));
    EXPECT_THAT(ending_of(dropped), HasSubstr("dropped"));
  });
}

}  // namespace
}  // namespace galpi
