#include <galpi/job/await_all.hpp>
#include <galpi/job/owned_scope.hpp>
#include <galpi/job/try_finally.hpp>
#include <galpi/job/when_all.hpp>

#include "support/places.hpp"
#include "support/runtime_test.hpp"

namespace galpi {
namespace {

TEST(CancelReason, EndsTheMessageOfAbandoned) {
  run_test([](TestScope& test) -> Task<> {
    const Deferred<int> answer = test.async(give_after(1h, 1));
    test.launch([&] { answer.cancel(std::string("the user ") + "has left"); });
    const std::string expected = "the awaited job was cancelled: the user has left";
    const auto awaited = co_await outcome_of(answer.await());
    EXPECT_EQ(without_places(ending_of(awaited)), expected);
    const auto all = co_await outcome_of(await_all(answer));
    EXPECT_EQ(without_places(ending_of(all)), expected);
    EXPECT_THAT(thrown_by([&] { answer.get_completed(); }), HasSubstr(expected));
  });
}

TEST(CancelReason, IsThatOfTheFirstCause) {
  const CompletableDeferred<> with;
  EXPECT_EQ(with.cancel_reason(), "");
  EXPECT_TRUE(with.cancel("first"));
  EXPECT_FALSE(with.cancel("second"));
  EXPECT_EQ(with.cancel_reason(), "first");

  const CompletableDeferred<> without;
  without.cancel();
  without.cancel("late");
  EXPECT_THAT(thrown_by([&] { without.get_completed(); }), ::testing::EndsWith("was cancelled"));
  EXPECT_FALSE(Job().cancel("nobody"));
}

TEST(CancelReason, ReachesTheDescendantsThatItCancels) {
  run_test([](TestScope& test) -> Task<> {
    CoroutineScope owned(test.dispatcher());
    Job grandchild;
    Job cleanup;
    owned.launch([&](Scope& scope) { grandchild = scope.launch(await_cancellation()); });
    owned.launch(non_cancellable([&](Scope& scope) { cleanup = scope.launch(delay(1s)); }));
    const Job earlier = owned.launch(await_cancellation());
    test.run_current();
    earlier.cancel("its own");
    owned.cancel("closing");
    EXPECT_EQ(grandchild.cancel_reason(), "closing");
    EXPECT_EQ(earlier.cancel_reason(), "its own");
    EXPECT_FALSE(cleanup.is_cancelled());
    EXPECT_EQ(owned.launch(yield()).cancel_reason(), "closing");
    co_await owned.cancel_and_join("again");
    EXPECT_EQ(owned.launch(yield()).cancel_reason(), "closing");
  });
}

TEST(CancelReason, IsThereWhenTheHandlersRun) {
  run_test([](TestScope& test) {
    const Job job = test.launch(await_cancellation());
    std::string seen;
    job.invoke_on_cancelling([&] { seen = job.cancel_reason(); });
    test.job().cancel_children("all of them");
    EXPECT_EQ(seen, "all of them");
    EXPECT_EQ(test.job().cancel_reason(), "");
  });
}

TEST(CancelReason, IsKeptByCancelAndJoinUntilThatIsAwaited) {
  run_test([](TestScope& test) -> Task<> {
    const Job job = test.launch(await_cancellation());
    auto ending = job.cancel_and_join(std::string(40, 'x'));
    EXPECT_TRUE(job.is_active());
    co_await std::move(ending);
    EXPECT_TRUE(job.is_completed());
    EXPECT_EQ(job.cancel_reason(), std::string(40, 'x'));
  });
}

TEST(CancelReason, OfAChildOfWhenAllReachesTheCaller) {
  const auto give_up = []() -> Task<> { (co_await current_job()).cancel("no use"); };
  EXPECT_THAT(thrown_by([&] { run_blocking(when_all(give_up, yield())); }),
              ::testing::EndsWith("was cancelled: no use"));
}

TEST(CancelReason, IsGivenToACleanupUnlessThatHasACauseOfItsOwn) {
  EventLog log;
  const auto note = [&]() -> Task<> {
    const Job job = co_await current_job();
    log.add(job.cancel_reason());
  };
  const auto clean_up = [&](Scope& scope) -> Task<> {
    co_await note();
    co_await scope.launch(non_cancellable(note)).join();
    const Job helper = scope.launch(await_cancellation());
    helper.cancel();
    log.add(helper.cancel_reason());
  };
  run_test([&](TestScope& test) -> Task<> {
    co_await try_finally(yield(), note);
    const Job job = test.launch(try_finally(await_cancellation(), clean_up));
    test.run_current();
    co_await job.cancel_and_join("closed");
  });
  EXPECT_EQ(log.events(), (Texts{"", "closed", "closed", ""}));
}

}  // namespace
}  // namespace galpi
