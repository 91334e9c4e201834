#include <galpi/dispatch/event_loop.hpp>
#include <galpi/job/owned_scope.hpp>
#include <galpi/job/when_all.hpp>

#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

TEST(Parent, IsTheJobThatWaitsUntilTheChildHasCompleted) {
  run_test([](TestScope& test) -> Task<> {
    const Job child = test.launch(await_cancellation());
    EXPECT_EQ(child.parent(), test.job());
    child.cancel();
    EXPECT_EQ(child.parent(), test.job());
    co_await child.join();
    EXPECT_FALSE(child.parent());
    co_await non_cancellable([&](Scope& scope) { EXPECT_EQ(scope.job().parent(), test.job()); });
  });
}

TEST(Parent, OfARootIsEmpty) {
  const EventLoop loop;
  CoroutineScope owned(loop.dispatcher());
  EXPECT_FALSE(owned.job().parent());
  EXPECT_EQ(owned.launch(yield()).parent(), owned.job());
  EXPECT_FALSE(CompletableDeferred<>().parent());
  EXPECT_THROW(static_cast<void>(Job().parent()), Misuse);
}

TEST(Parent, InsideWhenAllIsNotUsedAgainForOtherWork) {
  std::vector<Job> ancestors;
  const auto climb = [&](Scope& scope) {
    for (Job job = scope.job().parent(); job; job = job.parent()) ancestors.push_back(job);
  };
  // The inner child, its scope and the outer child have ended, so cancelling them does nothing.
  const auto cancel_old = [&] {
    for (std::size_t index = 0; index < 3; ++index) EXPECT_FALSE(ancestors.at(index).cancel());
  };
  run_test([&](TestScope& test) -> Task<> {
    const auto nested = [&]() -> Task<> { co_await when_all(coroutine_scope(climb), [] {}); };
    const auto later = [&]() -> Task<> {
      co_await delay(1s);
      co_await when_all(cancel_old, yield());
    };
    co_await when_all(nested, later);
    EXPECT_EQ(ancestors.at(4), test.job());
  });
}

TEST(Parent, CanBeAskedWhileTheTreeCompletes) {
  const ThreadPool pool(2);
  for (int round = 0; round < stress_rounds(300); ++round) {
    const CompletableDeferred<Job> leaf;
    CoroutineScope owned(pool.dispatcher());
    const auto tell = [&](Scope& scope) { leaf.complete(scope.job()); };
    const auto nested = [&]() -> Task<> { co_await when_all(coroutine_scope(tell), [] {}); };
    const Job top = owned.launch(when_all(nested, nested));
    while (!leaf.is_completed()) std::this_thread::yield();
    int depth = 0;
    for (Job job = leaf.get_completed(); job; job = job.parent()) ++depth;
    ASSERT_LE(depth, 7);
    top.join_blocking();
    ASSERT_EQ(ending_of(top), "success");
  }
}

}  // namespace
}  // namespace galpi
