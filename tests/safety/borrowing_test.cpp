// Children that use their launcher's locals.

#include <semaphore>

#include <galpi/fiber.hpp>

#include "places.hpp"

namespace galpi::testing_support {
namespace {

constexpr auto at_once = CoroutineStart::undispatched;

/// Outlasts its cancellation by a while.
Task<> slow_child(EventLog& log) {
  return try_finally(await_cancellation(), [&log]() -> Task<> {
    co_await delay(3ms);
    log.add("child");
  });
}

const Texts child_first{"child", "local"};

TEST_P(Everywhere, ATimeoutWaitsForAJoinedChild) {
  run(with_timeout_or_null(1ms, [&](Scope& scope) -> Task<> {
    const auto local = log.on_exit("local");
    co_await scope.launch(dispatchers::cpu(), at_once, slow_child(log)).join();
  }));
  EXPECT_EQ(log.events(), child_first);
}

TEST_P(Everywhere, ASiblingsErrorWaitsForAJoinedChildHoweverItArrives) {
  for (int way = 0; way < 4; ++way) {
    const auto body = [&, way](Scope& scope) -> Task<> {
      const auto local = log.on_exit("local");
      const auto child = scope.async(at_once, slow_child(log));
      const auto failing = scope.async(fail_after(1ms, "sibling"));
      if (way == 0) co_await child.await();
      if (way == 1) co_await failing.await();
      if (way == 2) co_await await_all(child, failing);
      co_await non_cancellable(failing.join());
      co_await failing.await();
    };
    EXPECT_THAT(thrown_by([&] { run(coroutine_scope(body)); }), HasSubstr("sibling"));
  }
  EXPECT_EQ(log.events(),
            (Texts{"child", "local", "child", "local", "child", "local", "child", "local"}));
}

Task<Job> start_child(Scope& scope, EventLog& log) {
  co_return scope.launch(at_once, slow_child(log));
}

Task<> join_moved(Job job) { co_await job.join(); }

TEST_P(Everywhere, TheLauncherMayBeAnInnerFunctionOrASibling) {
  run(with_timeout_or_null(2ms, [&](Scope& scope) {
    scope.launch(at_once, [&]() -> Task<> {
      const auto local = log.on_exit("local");
      Job child = co_await start_child(scope, log);
      co_await join_moved(std::move(child));
    });
  }));
  EXPECT_EQ(log.events(), child_first);
}

TEST_P(Everywhere, InnerFramesGoAtOnceAndMayReleaseTheChild) {
  std::binary_semaphore released(0);
  run(with_timeout_or_null(2ms, [&](Scope& scope) -> Task<> {
    const auto local = log.on_exit("local");
    const Job blocked = scope.launch(dispatchers::io(), CoroutineStart::atomic, [&] {
      released.acquire();
      log.add("blocked");
    });
    const auto inner = [&]() -> Task<> {
      const Job own = scope.launch(at_once, slow_child(log));
      co_await own.join();
    };
    co_await try_finally(inner, [&] { released.release(); });
  }));
  EXPECT_EQ(log.events(), (Texts{"child", "blocked", "local"}));
}

TEST_P(Everywhere, ADestructorMayReleaseAChildWhoseHandleWasDropped) {
  std::binary_semaphore released(0);
  run(with_timeout_or_null(2ms, [&](Scope& scope) -> Task<> {
    const OnExit closer([&] { released.release(); });
    scope.launch(dispatchers::io(), CoroutineStart::atomic, [&](Scope& own) {
      const Job itself = own.job();
      released.acquire();
      log.add("released");
    });
    co_await await_cancellation();
  }));
  EXPECT_EQ(log.events(), Texts{"released"});
}

TEST_P(Everywhere, TheLauncherMayBeASiblingInAnOwnedScope) {
  run([&](Scope& outer) {
    CoroutineScope scope(outer.context());
    scope.launch(at_once, [&]() -> Task<> {
      const auto local = log.on_exit("local");
      co_await scope.launch(at_once, slow_child(log)).join();
    });
  });
  EXPECT_EQ(log.events(), child_first);
}

TEST_P(Everywhere, AChildThatDestroysTheScopeAboveItKeepsWhatItBorrows) {
  run([&](Scope& outer) -> Task<> {
    std::optional<CoroutineScope> owned(std::in_place, outer.context());
    const CompletableDeferred<> go;
    const auto lend = [&](Scope& scope) -> Task<> {
      const auto local = log.on_exit("local");
      const Job child = scope.launch([&]() -> Task<> {
        co_await go.await();
        owned.reset();
        co_await non_cancellable(delay(3ms));
        log.add("child");
      });
      co_await child.join();
    };
    const Job parent = owned->launch([&](Scope& scope) -> Task<> { co_await lend(scope); });
    go.complete();
    co_await parent.join();
  });
  EXPECT_EQ(log.events(), child_first);
}

TEST_P(Everywhere, ATimeoutDoesNotWaitForAChildThatItDoesNotCancel) {
  run([&](Scope& scope) -> Task<> {
    Job detached;
    const bool in_time = co_await with_timeout_or_null(1ms, [&]() -> Task<> {
      detached = scope.launch(await_cancellation());
      co_await detached.join();
    });
    EXPECT_FALSE(in_time);
    EXPECT_TRUE(detached.cancel());
  });
}

TEST_P(Everywhere, StoppingAFlowWaitsForTheChildOfItsBody) {
  const auto numbers = flow<int>([&](FlowCollector<int>& out) {
    return coroutine_scope([&](Scope& scope) -> Task<> {
      const auto local = log.on_exit("local");
      const Job child = scope.launch(at_once, slow_child(log));
      co_await out.emit(1);
      co_await child.join();
    });
  });
  run(numbers | flows::first());
  EXPECT_EQ(log.events(), child_first);
}

TEST(Borrowing, AFiberWaitsToo) {
  EventLog log;
  run_test(with_timeout_or_null(1ms, [&](Scope& scope) {
    return in_fiber([&] {
      const auto local = log.on_exit("local");
      this_fiber::await(scope.launch(at_once, slow_child(log)).join());
    });
  }));
  EXPECT_EQ(log.events(), child_first);
}

TEST(Borrowing, ADumpShowsTheWait) {
  EventLog log;
  run_test([&](TestScope& test) {
    const Job parent = test.launch(at_once, [&](Scope& scope) -> Task<> {
      co_await scope.launch(at_once, slow_child(log)).join();
    });
    parent.cancel();
    test.run_current();
    EXPECT_THAT(dump_coroutines(),
                HasSubstr("waits for cancelled children that may use its locals"));
  });
}

TEST_P(Everywhere, WhatAScopeMakesOutlivesItsChildren) {
  struct Shared {
    Shared(EventLog& to, const char* own_name) : log(to), name(own_name) {}
    ~Shared() { log.add(name); }
    EventLog& log;
    const char* name;
  };
  run([&]() -> Task<> {
    co_await coroutine_scope([&](Scope& scope) {
      const Shared& older = scope.make<Shared>(log, "older");
      static_cast<void>(scope.make<Shared>(log, "newer"));
      scope.launch(try_finally(delay(1ms), [&older] { older.log.add("child"); }));
    });
    CoroutineScope owned;
    const Shared& kept = owned.make<Shared>(log, "owned");
    co_await owned.cancel_and_join();
    kept.log.add("joined");
  });
  EXPECT_EQ(log.events(), (Texts{"child", "newer", "older", "joined", "owned"}));
}

}  // namespace
}  // namespace galpi::testing_support
