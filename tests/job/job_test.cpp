// Jobs and their results. The conformance cases pin the order of events in the tree.

#include <memory>
#include <tuple>
#include <utility>

#include <galpi/job/await_all.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

TEST(Job, StartModesDifferInWhenTheyRunAndWhetherCancellationSkipsThem) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    const auto start = [&](CoroutineStart how, const char* name) {
      return test.launch(how, [&log, name] { log.add(name); });
    };
    const Job lazy = start(CoroutineStart::lazy, "lazy");
    start(CoroutineStart::lazy, "cancelled lazy").cancel();
    start(CoroutineStart::dispatched, "cancelled").cancel();
    start(CoroutineStart::atomic, "atomic").cancel();
    start(CoroutineStart::dispatched, "dispatched");
    start(CoroutineStart::undispatched, "undispatched");
    co_await delay(1s);
    EXPECT_FALSE(lazy.is_active());
    log.add("joining");
    co_await lazy.join();
    EXPECT_FALSE(lazy.start());
  });
  EXPECT_EQ(log.events(), (Texts{"undispatched", "atomic", "dispatched", "joining", "lazy"}));
}

TEST(Job, OwnsItsCallableUntilItsChildrenHaveEnded) {
  LiveCounter counter;
  run_test([&](TestScope& test) -> Task<> {
    const Job parent = test.launch([owned = Tracked(counter, 4)](Scope& scope) {
      scope.launch([&]() -> Task<> {
        co_await delay(1h);
        EXPECT_EQ(owned.value(), 4);
      });
    });
    co_await delay(1s);
    EXPECT_TRUE(parent.is_active());
    EXPECT_EQ(counter.live(), 1);
    co_await parent.join();
    EXPECT_EQ(counter.live(), 0);
  });
}

TEST(Job, CancelsItsChildrenAloneIfAskedTo) {
  run_test([](TestScope& test) -> Task<> {
    const std::vector<Job> children{test.launch(delay(1h)), test.launch(await_cancellation())};
    EXPECT_TRUE(test.job().children() == children);
    test.job().cancel_children();
    EXPECT_FALSE(children[0].cancel());
    EXPECT_THROW(children[0].ensure_active(), Cancelled);
    co_await join_all(children);
    EXPECT_TRUE(test.is_active());
    EXPECT_TRUE(test.job().children().empty());
    EXPECT_EQ(test.elapsed(), 0s);
  });
}

TEST(Job, CallbacksRunOnceUnlessDisposedOfAndTheirErrorsAreReported) {
  const ErrorReports reports;
  EventLog log;
  run_blocking([&](Scope& test) -> Task<> {
    const Job job = test.launch(delay(1h));
    const auto note = [&](const Result<>& outcome) { log.add(ending_of(outcome)); };
    DisposableHandle withdrawn = job.invoke_on_completion(note);
    job.invoke_on_completion([](const Result<>& /*outcome*/) { throw std::runtime_error("bad"); });
    DisposableHandle kept = job.invoke_on_completion(note);
    job.invoke_on_cancelling([&] { log.add("cancelling"); });
    test.job().invoke_on_cancelling([&] { log.add("never"); });
    EXPECT_TRUE(withdrawn.dispose());
    co_await job.cancel_and_join();
    EXPECT_FALSE(kept.dispose());
    log.add("joined");
    job.invoke_on_completion(note);
  });
  EXPECT_EQ(log.events(), (Texts{"cancelling", "cancelled", "joined", "cancelled"}));
  EXPECT_EQ(reports.messages(), Texts{"bad"});
}

TEST(Job, NamesAnEmptyHandleAndAWaitForItself) {
  EXPECT_FALSE(Job().cancel());
  EXPECT_THAT(thrown_by([] { Job().start(); }), names_misuse("this Job is empty"));
  EXPECT_THAT(thrown_by([] { run_blocking([](Scope& scope) { return scope.job().join(); }); }),
              names_misuse("its own job"));
}

TEST(Job, NamesALaunchInAScopeThatHasCompleted) {
  run_test([](TestScope& test) -> Task<> {
    Scope* escaped = nullptr;
    const Job job = test.launch([&](Scope& scope) { escaped = &scope; });
    co_await job.join();
    EXPECT_THAT(thrown_by([&] { escaped->launch([] {}); }), names_misuse("has completed"));
  });
}

TEST(Deferred, CopiesWhatItCanAndMovesOutTheRest) {
  int number = 0;
  run_test([&](TestScope& test) -> Task<> {
    const auto text = test.async(give_after(1s, std::string(40, 'x')));
    EXPECT_THAT(thrown_by([&] { text.get_completed(); }), names_misuse("has not completed"));
    const std::string copied = co_await text.await();
    const std::string taken = co_await text.take();
    EXPECT_EQ(copied, taken);
    EXPECT_THAT(thrown_by([&] { text.get_completed(); }), names_misuse("moved out"));

    const auto owners = test.async([] { return std::vector<std::unique_ptr<int>>(2); });
    const auto moved = co_await owners.await();
    EXPECT_EQ(moved.size(), 2U);
    int& alias = co_await test.async([&]() -> int& { return number; }).await();
    EXPECT_EQ(&alias, &number);
  });
}

TEST(Deferred, DestroysAValueThatNobodyTakes) {
  LiveCounter counter;
  run_test([&](TestScope& test) -> Task<> {
    const auto make = [&] { return Tracked(counter); };
    std::vector<Job> jobs;
    jobs.push_back(test.launch(make));
    jobs.push_back(test.async(make));  // Moved into a plain Job.
    const auto cancelled = test.async(CoroutineStart::atomic, make);
    cancelled.cancel();
    auto kept = test.async(make);
    auto copy = kept;
    co_await delay(1s);
    kept = {};
    EXPECT_EQ(counter.live(), 1);
    copy = {};
    EXPECT_EQ(counter.live(), 0);
  });
}

TEST(Deferred, AwaitingACancelledOneIsAnOrdinaryError) {
  run_test([](TestScope& test) -> Task<> {
    const auto deferred = test.async(give_after(1h, 1));
    deferred.cancel();
    const auto result = co_await outcome_of(deferred.await());
    EXPECT_THROW(result.value(), Abandoned);
    EXPECT_TRUE(test.is_active());
  });
}

TEST(Deferred, AnErrorThatNobodyAwaitsIsReportedWhenTheLastHandleGoes) {
  const ErrorReports reports;
  run_blocking(supervisor_scope([&](Scope& scope) -> Task<> {
    auto ignored = scope.async(CoroutineName("lookup"), fail_after(1ms, "ignored"));
    const auto awaited = scope.async(fail_after(2ms, "awaited"));
    static_cast<void>(co_await outcome_of(awaited.await()));
    EXPECT_TRUE(reports.messages().empty());
  }));
  ASSERT_EQ(reports.messages(), Texts{"ignored"});
  EXPECT_THAT(reports.descriptions()[0], HasSubstr("\"lookup\", launched at " __FILE__));
}

TEST(CompletableDeferred, TakesOnlyTheFirstOutcome) {
  run_test([](TestScope& test) -> Task<> {
    const CompletableDeferred<std::unique_ptr<int>> answer;
    const auto waiter = test.async(answer.await());
    co_await yield();
    EXPECT_TRUE(answer.complete(std::make_unique<int>(1)));
    EXPECT_FALSE(answer.complete(std::make_unique<int>(2)));
    EXPECT_FALSE(answer.complete_exceptionally(make_error("late")));
    EXPECT_FALSE(answer.cancel());
    const auto value = co_await waiter.await();
    EXPECT_EQ(*value, 1);
  });
  for (const auto& result :
       {Result<>::success(), Result<>::cancelled(), Result<>::failure(make_error("bad"))}) {
    const CompletableDeferred<> deferred;
    EXPECT_TRUE(deferred.complete_with(result));
    EXPECT_EQ(ending_of(deferred), ending_of(result));
  }
}

TEST(CompletableDeferred, TellsItsCallbacksWhenNobodyCanCompleteIt) {
  std::string ending;
  CompletableDeferred<int>().invoke_on_completion(
      [&](const Result<>& outcome) { ending = ending_of(outcome); });
  EXPECT_EQ(ending, "cancelled");
}

TEST(AwaitAll, GivesValuesInOrderForARangeOrATuple) {
  run_test([](TestScope& test) -> Task<> {
    std::vector<Deferred<int>> numbers;
    const auto none = co_await await_all(numbers);
    EXPECT_TRUE(none.empty());
    numbers.push_back(test.async(CoroutineStart::lazy, give_after(2s, 1)));
    numbers.push_back(test.async(CoroutineStart::lazy, give_after(1s, 2)));
    const auto values = co_await await_all(numbers);
    EXPECT_EQ(values, (std::vector{1, 2}));
    EXPECT_EQ(test.elapsed(), 2s);

    const std::tuple mixed(numbers[1], test.async(delay(1s)),
                           test.async(give_after(1s, std::make_unique<int>(3))));
    const auto all = co_await await_all(mixed);
    EXPECT_EQ(std::get<0>(all) + *std::get<2>(all), 5);
  });
}

TEST(AwaitAll, ThrowsAtTheFirstErrorAndLeavesTheJobsAlone) {
  run_test([](TestScope& test) -> Task<> {
    const auto slow = test.background_scope().async(delay(1h));
    const auto failing = test.background_scope().async(fail_after(1s, "bad"));
    const auto result = co_await outcome_of(await_all(slow, failing));
    EXPECT_EQ(ending_of(result), "bad");
    EXPECT_EQ(test.elapsed(), 1s);
    const Job waiter = test.launch(CoroutineStart::undispatched, await_all(slow, slow));
    co_await waiter.cancel_and_join();
    co_await join_all(slow, failing);
    EXPECT_EQ(ending_of(slow), "success");
  });
}

}  // namespace
}  // namespace galpi
