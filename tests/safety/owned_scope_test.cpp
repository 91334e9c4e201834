// A CoroutineScope can be destroyed wherever C++ runs a destructor.

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <latch>
#include <memory>

#include <galpi/fiber.hpp>

#include "places.hpp"
#include "support/stress.hpp"

namespace galpi::testing_support {
namespace {

Task<> until_cancelled_then(Task<> cleanup) {
  return try_finally(await_cancellation(), std::move(cleanup));
}

Task<> wait_and_log(EventLog& log, const char* event) {
  co_await yield();
  co_await delay(1ms);
  co_await with_context(dispatchers::io(), [] {});
  static_cast<void>(co_await with_timeout_or_null(1ms, delay(1h)));
  log.add(event);
}

TEST_P(Everywhere, TheDestructorSeesChildrenAndCleanupsOutDuringCancellation) {
  const auto request = [&]() -> Task<> {
    const auto guard = log.on_exit("destroyed");
    Owner owner(co_await current_context(), until_cancelled_then(wait_and_log(log, "cleaned")));
    owner.scope.launch(delay(1h));
    co_await await_cancellation();
  };
  run([&]() -> Task<> { static_cast<void>(co_await with_timeout_or_null(5ms, request)); });
  EXPECT_EQ(log.events(), (Texts{"cleaned", "destroyed"}));
}

TEST_P(Everywhere, TheDestructorEndsChildrenThatAreQueuedOrAlreadyCleaningUp) {
  run([&](Scope& scope) -> Task<> {
    Job queued;
    {
      Owner owner(scope.context(), non_cancellable(wait_and_log(log, "cleaned")));
      queued = owner.scope.launch(await_cancellation());
    }
    log.add(ending_of(queued));
    co_return;
  });
  EXPECT_EQ(log.events(), (Texts{"cleaned", "cancelled"}));
}

/// Cancels `owners` coroutines that each own a scope, whose child then awaits `cleanup()`.
template <class Cleanup>
Task<> end_owners_together(Scope& server, int owners, const Cleanup& cleanup) {
  auto& started = server.make<std::atomic<int>>(0);
  for (int count = 0; count < owners; ++count) {
    server.launch([&](Scope& handler) -> Task<> {
      const Owner session(handler.context(), until_cancelled_then(cleanup()));
      ++started;
      co_await await_cancellation();
    });
  }
  while (started < owners) co_await delay(1ms);
  server.job().cancel_children();
}

TEST_P(Everywhere, ManyOwnersEndTogether) {
  may_wait_long = true;
  const int owners = stress_rounds(3000);
  std::atomic<int> cleaned = 0;
  const auto cleanup = [&]() -> Task<> {
    co_await yield();
    co_await delay(1ns);
    ++cleaned;
  };
  run([&](Scope& server) { return end_owners_together(server, owners, cleanup); });
  EXPECT_EQ(cleaned, owners);
}

class AtScale : public InPlace {};

TEST_P(AtScale, OwnersThatEndTogetherDoNotNest) {
  may_wait_long = true;
#ifdef NDEBUG
  const int owners = stress_rounds(100'000);
#else
  const int owners = stress_rounds(10'000);  // The sanitizers take a hundred times as long.
#endif
  std::atomic<int> near_the_first = 0;
  const auto cleanup = [&]() -> Task<> {
    co_await yield();
    const auto here = reinterpret_cast<std::intptr_t>(__builtin_frame_address(0));
    thread_local const std::intptr_t first = here;
    if (std::abs(here - first) < 65536) ++near_the_first;
  };
  run([&](Scope& server) { return end_owners_together(server, owners, cleanup); });
  EXPECT_EQ(near_the_first, owners);
}

INSTANTIATE_TEST_SUITE_P(In, AtScale, testing::Values("loop", "cpu", "asio"), name_of_place);

TEST_P(Everywhere, AChildMayDropTheLastReferenceToTheOwner) {
  const CompletableDeferred<> go;
  run([&](Scope& scope) -> Task<> {
    auto owner = std::make_shared<Owner>(scope.context(),
                                         until_cancelled_then(wait_and_log(log, "sibling")));
    const Job last = owner->scope.launch([owner, go] { return go.await(); });
    owner.reset();
    go.complete();
    co_await last.join();
    log.add("joined");
  });
  EXPECT_EQ(log.events(), (Texts{"sibling", "joined"}));
}

TEST_P(Everywhere, AChildThatDestroysTheOwnerSeesOutSiblingsThatNeedEachOther) {
  Mutex mutex;
  const CompletableDeferred<> go;
  const CompletableDeferred<> done;
  std::optional<CoroutineScope> scope;
  const auto lock_and_log = [&]() -> Task<> {
    const Permit guard = co_await mutex.lock();
    log.add("locked");
  };
  const auto lender = [&]() -> Task<> {
    const Permit guard = co_await mutex.lock();
    const Job borrower = scope->launch([&]() -> Task<> {
      co_await go.await();
      scope.reset();
      log.add("destroyed");
      done.complete();
    });
    co_await try_finally(borrower.join(), delay(1ms));
  };
  run([&](Scope& outer) -> Task<> {
    scope.emplace(outer.context());
    scope->launch(CoroutineStart::undispatched, until_cancelled_then(lock_and_log()));
    scope->launch(CoroutineStart::undispatched, lender);
    go.complete();
    co_await done.await();
  });
  EXPECT_EQ(log.events(), (Texts{"locked", "destroyed"}));
}

TEST_P(Serially, TheDestructorRunsNoStranger) {
  // Elsewhere a timer thread cancels, and so calls handlers, whatever the dispatcher is doing.
  const bool keeps_own_time = GetParam() == "loop" || GetParam() == "test" || executor;
  bool is_destroying = false;
  int strangers = 0;
  const auto stranger = [&] { strangers += is_destroying ? 1000 : 1; };
  run([&](Scope& scope) -> Task<> {
    scope.launch(CoroutineStart::undispatched, try_finally(delay(1ms), stranger));
    scope.launch(CoroutineStart::undispatched, with_timeout_or_null(1ms, [&](Scope& timed) {
                   if (keeps_own_time) timed.job().invoke_on_cancelling(stranger);
                   return await_cancellation();
                 }));
    scope.launch(stranger);
    is_destroying = true;
    start_and_destroy(scope.context(), until_cancelled_then(delay(20ms)));
    is_destroying = false;
    co_return;
  });
  EXPECT_EQ(strangers, keeps_own_time ? 3 : 2);
}

TEST_P(Serially, ACleanupMayJoinAnOutsider) {
  run([&](Scope& scope) {
    scope.launch([&] { log.add("stranger"); });
    const Job outsider = scope.launch(wait_and_log(log, "outsider"));
    start_and_destroy(scope.context(), until_cancelled_then(outsider.join()));
    log.add("destroyed");
  });
  EXPECT_EQ(log.events(), (Texts{"outsider", "destroyed", "stranger"}));
}

class WithOutsider : public InPlace {};

TEST_P(WithOutsider, ACleanupThatNeedsOneIsNamedOnceAndEnds) {
  may_wait_long = true;
  constexpr int owners = 2000;
  const Channel<int> goodbyes;
  int received = 0;
  run([&](Scope& scope) -> Task<> {
    scope.launch([&]() -> Task<> {
      for (; received < owners; ++received) co_await goodbyes.receive();
    });
    for (int count = 0; count < owners; ++count) {
      start_and_destroy(scope.context(), until_cancelled_then(goodbyes.send(count)));
    }
    co_return;
  });
  EXPECT_EQ(received, owners);
  expected_reports = GetParam() == "test" ? 0 : 1;
  EXPECT_THAT(reports.messages(), testing::Each(testing::AllOf(HasSubstr("places.hpp"),
                                                               HasSubstr("room in a channel"))));
}

TEST_P(WithOutsider, CleanupsThatEachNeedAnotherStallOnce) {
  const Channel<CompletableDeferred<>> requests(unlimited);
  int answered = 0;
  const auto ask = [&]() -> Task<> {
    const CompletableDeferred<> answer;
    co_await requests.send(answer);
    co_await answer.await();
    ++answered;
  };
  run([&](Scope& scope) {
    for (int count = 0; count < 20; ++count) {
      scope.launch([&]() -> Task<> { (co_await requests.receive()).complete(); });
      CoroutineScope session(scope.context());
      session.launch(CoroutineStart::undispatched, until_cancelled_then(ask()));
    }
  });
  EXPECT_EQ(answered, 20);
  expected_reports = GetParam() == "test" ? 0 : 1;
}

INSTANTIATE_TEST_SUITE_P(In, WithOutsider, testing::Values("loop", "test", "view", "asio"),
                         name_of_place);

TEST(OwnedScope, TwoThreadsMayEachDestroyOneThatNeedsTheOther) {
  const ErrorReports reports;
  const ThreadPool pool(2);
  const Dispatcher shared = pool.dispatcher();
  for (const auto& sides :
       {std::array{shared.limited_parallelism(1), shared.limited_parallelism(1)},
        std::array{*shared.single_thread(), *shared.single_thread()}}) {
    EventLog log;
    std::latch both_are_running(2);
    run_blocking([&](Scope& scope) {
      for (const std::size_t side : {0U, 1U}) {
        scope.launch(sides[side], [&, side] {
          both_are_running.arrive_and_wait();
          start_and_destroy(sides[1 - side], until_cancelled_then(wait_and_log(log, "cleaned")));
        });
      }
    });
    EXPECT_EQ(log.events(), Texts(2, "cleaned"));
  }
  EXPECT_EQ(reports.messages(), Texts());
}

TEST(OwnedScope, AChildMayBlockOnWhatNeedsTheDestructorsThread) {
  const ErrorReports reports;
  const ThreadPool pool(2);
  const Dispatcher here = *pool.dispatcher().single_thread();
  const Dispatcher there = *pool.dispatcher().single_thread();
  EventLog log;
  std::latch child_is_running(1);
  const auto child = [&] {
    child_is_running.count_down();
    run_blocking(here, wait_and_log(log, "inner"));
  };
  run_blocking(here, [&] {
    const Owner owner(there, child, CoroutineStart::dispatched);
    child_is_running.wait();
  });
  EXPECT_EQ(log.events(), Texts{"inner"});
  EXPECT_EQ(reports.messages(), Texts());
}

TEST(OwnedScope, TwoChildrenMayEachDestroyTheirOwnAcrossTwoThreads) {
  const ThreadPool pool(2);
  const std::array sides{*pool.dispatcher().single_thread(), *pool.dispatcher().single_thread()};
  std::array<std::optional<CoroutineScope>, 2> scopes;
  std::array<Job, 2> destroyers;
  std::latch all_are_launched(3);
  EventLog log;
  for (const std::size_t side : {0U, 1U}) {
    CoroutineScope& scope = scopes[side].emplace(sides[side]);
    scope.launch(sides[1 - side], CoroutineStart::undispatched,
                 until_cancelled_then(wait_and_log(log, "cleaned")));
    destroyers[side] = scope.launch([&, side] {
      all_are_launched.arrive_and_wait();
      scopes[side].reset();
    });
  }
  all_are_launched.count_down();
  for (const Job& destroyer : destroyers) destroyer.join_blocking();
  EXPECT_EQ(log.events(), Texts(2, "cleaned"));
}

TEST_P(Everywhere, ABorrowerInAnotherScopeMayDropTheLastReferenceToItsLender) {
  run([&](Scope& outer) -> Task<> {
    CoroutineScope application(outer.context());
    auto session = std::make_shared<CoroutineScope>(outer.context());
    session->launch(CoroutineStart::undispatched, [&]() -> Task<> {
      const auto local = log.on_exit("lender");
      const Job borrower = application.launch([session] { return await_cancellation(); });
      co_await borrower.join();
    });
    session.reset();
    co_await application.cancel_and_join();
  });
  EXPECT_EQ(log.events(), Texts{"lender"});
}

TEST(OwnedScope, OnAPoolItsChildrenMayBeFibers) {
  std::atomic<int> ended = 0;
  run_blocking(dispatchers::cpu(), [&](Scope& scope) {
    for (int count = 0; count < 100; ++count) {
      scope.launch([&]() -> Task<> {
        const CompletableDeferred<> is_running;
        const Owner owner({}, in_fiber([&, is_running] {
                            const OnExit count_end([&] { ++ended; });
                            is_running.complete();
                            this_fiber::await(await_cancellation());
                          }));
        co_await is_running.await();
      });
    }
  });
  EXPECT_EQ(ended, 100);
}

TEST(OwnedScope, ItMayOutliveThePoolOfAChildThatOwnsAnother) {
  EventLog log;
  ThreadPool inner(2);
  ThreadPool outer(2);
  const CompletableDeferred<> ready;
  CoroutineScope scope(outer.dispatcher());
  scope.launch([&]() -> Task<> {
    const auto guard = log.on_exit("destroyed");
    const Owner owner(inner.dispatcher(), await_cancellation());
    ready.complete();
    co_await delay(1h);
  });
  ready.join_blocking();
  inner.close();
  outer.close();
  EXPECT_EQ(log.events(), Texts{"destroyed"});
}

TEST(OwnedScope, ItMayOutliveTheLoopOfAChildThatOwnsAnother) {
  EventLog log;
  std::optional<EventLoop> loop(std::in_place);
  {
    const Owner outer(loop->dispatcher(), [&](Scope& scope) -> Task<> {
      const auto guard = log.on_exit("destroyed");
      const Owner inner(scope.context(), await_cancellation());
      co_await await_cancellation();
    });
    loop.reset();
  }
  EXPECT_EQ(log.events(), Texts{"destroyed"});
}

TEST(OwnedScope, ItEndsAnUnconfinedChildThatAnOuterWaitHasSetAside) {
  EventLog log;
  const Channel<int> channel;
  run_blocking([&](Scope& scope) {
    auto& outer = scope.make<CoroutineScope>(dispatchers::unconfined());
    outer.launch([&]() -> Task<> {
      const auto guard = log.on_exit("destroyed");
      const Owner inner(dispatchers::unconfined(), channel.next());
      co_await await_cancellation();
    });
    outer.launch(await_cancellation()).invoke_on_cancelling([&] { channel.close(); });
  });
  EXPECT_EQ(log.events(), Texts{"destroyed"});
}

}  // namespace
}  // namespace galpi::testing_support
