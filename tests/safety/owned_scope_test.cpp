// A CoroutineScope can be destroyed wherever C++ runs a destructor.

#include <atomic>
#include <memory>

#include "asio/loopback.hpp"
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

TEST_P(Everywhere, ManyOwnersEndTogether) {
  const int owners = stress_rounds(3000);
  std::atomic<int> started = 0;
  std::atomic<int> cleaned = 0;
  const auto cleanup = [&]() -> Task<> {
    co_await yield();
    co_await delay(1ns);
    ++cleaned;
  };
  run([&](Scope& server) -> Task<> {
    for (int count = 0; count < owners; ++count) {
      server.launch([&](Scope& handler) -> Task<> {
        const Owner session(handler.context(), until_cancelled_then(cleanup()));
        ++started;
        co_await await_cancellation();
      });
    }
    while (started < owners) co_await delay(1ms);
    server.job().cancel_children();
  });
  EXPECT_EQ(cleaned, owners);
}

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

TEST_P(Serially, TheDestructorRunsNoStranger) {
  bool is_destroying = false;
  int strangers = 0;
  const auto stranger = [&] { strangers += is_destroying ? 1000 : 1; };
  run([&](Scope& scope) -> Task<> {
    scope.launch(CoroutineStart::undispatched, try_finally(delay(1ms), stranger));
    scope.launch(CoroutineStart::undispatched, with_timeout_or_null(1ms, [&](Scope& timed) {
                   timed.job().invoke_on_cancelling(stranger);
                   return await_cancellation();
                 }));
    scope.launch(stranger);
    is_destroying = true;
    Owner(scope.context(), until_cancelled_then(delay(20ms)));
    is_destroying = false;
    co_return;
  });
  // The shared timer thread cancels on its own, and so do a pool's.
  const bool keeps_own_time = GetParam() == "loop" || GetParam() == "test" || executor;
  EXPECT_EQ(strangers, keeps_own_time ? 3 : 1002);
}

TEST_P(Serially, ACleanupMayJoinAnOutsider) {
  run([&](Scope& scope) {
    scope.launch([&] { log.add("stranger"); });
    const Job outsider = scope.launch(wait_and_log(log, "outsider"));
    Owner(scope.context(), until_cancelled_then(outsider.join()));
    log.add("destroyed");
  });
  EXPECT_EQ(log.events(), (Texts{"outsider", "destroyed", "stranger"}));
}

class WithOutsider : public InPlace {};

TEST_P(WithOutsider, ACleanupThatNeedsOneIsNamedOnceAndEnds) {
  constexpr int owners = 2000;
  const Channel<int> goodbyes;
  int received = 0;
  run([&](Scope& scope) -> Task<> {
    scope.launch([&]() -> Task<> {
      for (; received < owners; ++received) co_await goodbyes.receive();
    });
    for (int count = 0; count < owners; ++count) {
      Owner(scope.context(), until_cancelled_then(goodbyes.send(count)));
    }
    co_return;
  });
  EXPECT_EQ(received, owners);
  expected_reports = GetParam() == "test" ? 0 : 1;
  EXPECT_THAT(reports.messages(), testing::Each(testing::AllOf(HasSubstr("places.hpp"),
                                                               HasSubstr("room in a channel"))));
}

INSTANTIATE_TEST_SUITE_P(In, WithOutsider, testing::Values("loop", "test", "view", "asio"),
                         name_of_place);

Task<> read_until_cancelled(asio::any_io_executor executor, EventLog& log) {
  Connection link(executor);
  const auto say_goodbye = [&]() -> Task<> {
    co_await link.far.async_write_some(asio::buffer("!", 1), use_task);
    co_await read_some(link.near);
    log.add("cleaned");
  };
  co_await try_finally(read_some(link.near), say_goodbye);
}

TEST_P(OnAsio, TheDestructorEndsAChildThatIsInAnOperation) {
  run([&](Scope& scope) {
    scope.launch([&] { log.add("stranger"); });
    for (const Context& context : {scope.context(), Context(dispatchers::cpu())}) {
      Owner(context, read_until_cancelled(executor, log));
      log.add("destroyed");
    }
  });
  EXPECT_EQ(log.events(), (Texts{"cleaned", "destroyed", "cleaned", "destroyed", "stranger"}));
}

TEST_P(OnAsio, TheDestructorWorksInAPlainHandlerAndAcrossStrands) {
  const CompletableDeferred<> done;
  asio::post(executor, [&] {
    const asio::any_io_executor strand = asio::make_strand(executor);
    const bool nests_strands = GetParam() == "asio_strand" || GetParam() == "asio_threads";
    const asio::any_io_executor other = nests_strands ? executor : strand;
    Owner(asio_dispatcher(other), read_until_cancelled(other, log));
    log.add("destroyed");
    done.complete();
  });
  done.join_blocking();
  EXPECT_EQ(log.events(), (Texts{"cleaned", "destroyed"}));
}

TEST(OwnedScope, ItMayBeDestroyedAfterItsContextHasStopped) {
  EventLog log;
  asio::io_context io;
  {
    const Owner owner(asio_dispatcher(io.get_executor()),
                      read_until_cancelled(io.get_executor(), log));
    asio::post(io, [&] { io.stop(); });
    io.run();
  }
  EXPECT_EQ(log.events(), Texts{"cleaned"});
  EXPECT_TRUE(io.stopped());
}

TEST(OwnedScope, ItMayBeDestroyedWhileItsContextIs) {
  EventLog log;
  std::optional<asio::io_context> io(std::in_place);
  const auto serve = [&](Scope& scope) -> Task<> {
    const auto guard = log.on_exit("destroyed");
    Connection link(io->get_executor());
    const Owner owner(scope.context(), read_some(link.near));
    co_await await_cancellation();
  };
  async_run(io->get_executor(), serve, asio::detached);
  io->poll();
  io.reset();
  EXPECT_EQ(log.events(), Texts{"destroyed"});
}

TEST(OwnedScope, ItMayBeDestroyedThoughItsContextWasNeverRun) {
  const ErrorReports reports;
  asio::io_context io;
  Job child;
  {
    CoroutineScope scope(asio_dispatcher(io.get_executor()));
    child = scope.launch([] {});
  }
  EXPECT_EQ(ending_of(child), "cancelled");
}

TEST(OwnedScope, AHandlersErrorDuringItsDestructorStillComesOutOfRun) {
  EventLog log;
  asio::io_context io;
  asio::post(io, [&] {
    asio::post(io, [] { throw std::range_error("handler"); });
    Owner(asio_dispatcher(io.get_executor()), read_until_cancelled(io.get_executor(), log));
  });
  EXPECT_THROW(io.run(), std::range_error);
  EXPECT_EQ(log.events(), Texts{"cleaned"});
}

}  // namespace
}  // namespace galpi::testing_support
