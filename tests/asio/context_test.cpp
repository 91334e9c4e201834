// Coroutines that live on an Asio context: its dispatcher, its end, and Asio's own coroutines.

#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <thread>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <galpi/dispatch/run_blocking.hpp>
#include <galpi/dispatch/thread_pool.hpp>
#include <galpi/job/interruptible.hpp>
#include <galpi/job/try_finally.hpp>
#include <galpi/time/delay.hpp>
#include <galpi/time/join_or_cancel.hpp>
#include <galpi/time/timeout.hpp>

#include "loopback.hpp"
#include "support/error_reports.hpp"
#include "support/event_log.hpp"

namespace galpi {
namespace {

using namespace std::chrono_literals;
using namespace testing_support;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

template <class F>
void inside_unconfined(F function) {
  CoroutineScope(dispatchers::unconfined()).launch(std::move(function)).join_blocking();
}

class AsioContext : public testing::Test {
 protected:
  Task<> read_for_ever(asio::any_io_executor on) {
    const auto guard = log.on_exit("reader");
    Connection link(on);
    co_await read_some(link.near);
  }

  Task<> sleep(Duration length, const char* name) {
    const auto guard = log.on_exit(name);
    co_await delay(length);
  }

  asio::awaitable<void> await_task(Task<> task) {
    const auto guard = log.on_exit("awaitable");
    co_await async_run(executor(), std::move(task), asio::use_awaitable);
  }

  [[nodiscard]] asio::any_io_executor executor() const { return io->get_executor(); }

  EventLog log;
  ErrorReports reports;
  std::unique_ptr<asio::io_context> io = std::make_unique<asio::io_context>();
};

TEST_F(AsioContext, DelaysAreWorkAndAWithdrawnTimeoutIsNot) {
  CoroutineScope scope(asio_dispatcher(executor()));
  scope.launch(with_timeout(1h, sleep(2ms, "slept")));
  io->run();
  EXPECT_THAT(log.events(), ElementsAre("slept"));
}

TEST_F(AsioContext, ImmediateSkipsTheQueueOnlyInsideTheStrand) {
  const auto strand = asio::make_strand(*io);
  CoroutineScope scope(asio_dispatcher(strand).immediate());
  const auto launch = [&](const char* from) {
    log.add(std::string(from) + (scope.launch([] {}).is_completed() ? " at once" : " queued"));
  };
  launch("outside");
  asio::post(*io, [&] { launch("context"); });
  asio::post(strand, [&] { launch("strand"); });
  io->run();
  EXPECT_THAT(log.events(),
              UnorderedElementsAre("outside queued", "context queued", "strand at once"));
}

TEST_F(AsioContext, ADestructorOutsideTheStrandWaitsForItsImmediateCoroutines) {
  std::optional<CoroutineScope> scope(std::in_place,
                                      asio_dispatcher(asio::make_strand(*io)).immediate());
  scope->launch(CoroutineStart::atomic, sleep(1h, "unwound"));
  asio::post(*io, [&] {
    scope.reset();
    log.add("destroyed");
  });
  io->run();
  EXPECT_THAT(log.events(), ElementsAre("unwound", "destroyed"));
}

TEST_F(AsioContext, StrandKeepsCoroutinesAndTheirTimersApart) {
  asio::thread_pool pool(2);
  const auto strand = asio::make_strand(pool);
  int on_strand = 0;
  run_blocking(asio_dispatcher(strand), [&](Scope& scope) {
    for (int child = 0; child < 200; ++child) {
      scope.launch([&]() -> Task<> {
        co_await delay(1ms);
        if (strand.running_in_this_thread()) ++on_strand;
      });
    }
  });
  EXPECT_EQ(on_strand, 200);
}

TEST_F(AsioContext, OnlyAPromiseOfOneThreadSuitsFibers) {
  EXPECT_FALSE(asio_dispatcher(executor()).single_thread());
  EXPECT_TRUE(asio_dispatcher(executor(), AsioThreads::one).single_thread());
}

TEST_F(AsioContext, StopCancelsRunBlockingWithOperationsPending) {
  const auto body = [&](Scope& scope) {
    scope.launch(read_for_ever(executor()));
    scope.launch(sleep(1h, "sleeper"));
    scope.launch([&] { io->stop(); });
  };
  EXPECT_THROW(run_blocking(*io, body), Cancelled);
  EXPECT_THAT(log.events(), UnorderedElementsAre("reader", "sleeper"));
  EXPECT_EQ(run_blocking(*io, [] { return 7; }), 7);
}

TEST_F(AsioContext, HandlersErrorUnwindsRunBlockingFirst) {
  const auto body = [&] {
    asio::post(*io, [] { throw std::range_error("handler"); });
    return read_for_ever(executor());
  };
  EXPECT_THROW(run_blocking(*io, body), std::range_error);
  EXPECT_THAT(log.events(), ElementsAre("reader"));
}

TEST_F(AsioContext, ABlockedThreadRunsTheJobThatNeedsIt) {
  const auto block = [&] { return run_blocking(asio_dispatcher(executor()), [] { return 1; }); };
  EXPECT_EQ(run_blocking(*io, block), 1);
  EXPECT_THROW(run_blocking(*io, [&] { run_blocking(*io, [] {}); }), Misuse);
  io->stop();
  EXPECT_EQ(block(), 1);

  asio::thread_pool pool(1);
  const Dispatcher on_pool = asio_dispatcher(asio::make_strand(pool));
  EXPECT_EQ(run_blocking(on_pool, [&] { return run_blocking(on_pool, [] { return 2; }); }), 2);
}

TEST_F(AsioContext, DestructionCancelsWhatIsPendingAndWhatComesLater) {
  for (const bool on_strand : {false, true}) {
    io = std::make_unique<asio::io_context>();
    std::optional<asio::any_io_executor> on = executor();
    if (on_strand) on = asio::make_strand(*io);
    CoroutineScope scope(supervising, asio_dispatcher(*on));
    scope.launch(read_for_ever(*on));
    scope.launch(sleep(1h, "sleeper"));
    io->poll();
    const Job queued = scope.launch([&] { log.add("never"); });
    on.reset();
    io.reset();
    EXPECT_TRUE(queued.is_completed());
    EXPECT_TRUE(scope.launch([&] { log.add("never"); }).is_completed());
    EXPECT_THAT(scope.job().children(), ElementsAre());
  }
  EXPECT_THAT(log.events(), UnorderedElementsAre("reader", "sleeper", "reader", "sleeper"));
  EXPECT_THAT(reports.messages(), ElementsAre());
}

TEST_F(AsioContext, DestructionSeesOutCleanupsAndCoroutinesThatWaitForSomethingElse) {
  const auto hold_a_socket = [&](auto wait) -> Task<> {
    const auto guard = log.on_exit("holder");
    const Connection link(executor());
    co_await std::move(wait);
  };
  const auto destroy = [&] { io.reset(), log.add("destroyed"); };
  for (const bool is_unconfined : {false, true}) {
    io = std::make_unique<asio::io_context>();
    CoroutineScope scope(supervising, asio_dispatcher(executor()));
    scope.launch(hold_a_socket(try_finally(delay(1h), sleep(1ms, "cleanup"))));
    scope.launch(hold_a_socket(with_context(dispatchers::cpu(), delay(1h))));
    scope.launch(hold_a_socket(await_cancellation()));
    io->poll();
    is_unconfined ? inside_unconfined(destroy) : destroy();
    EXPECT_THAT(scope.job().children(), testing::Each(testing::Property(&Job::is_completed, true)));
    EXPECT_EQ(log.events().back(), "destroyed");
  }
  EXPECT_EQ(std::ranges::count(log.events(), "holder"), 6);
  EXPECT_EQ(std::ranges::count(log.events(), "cleanup"), 2);
  EXPECT_THAT(reports.messages(), ElementsAre());
}

TEST_F(AsioContext, DestructionRunsChildrenThatNeedItsThread) {
  const ThreadPool pool(1);
  const auto destroy = [&](Scope& scope) -> Task<> {
    io = std::make_unique<asio::io_context>();
    const Dispatcher here = *scope.context().dispatcher();
    const Job job = scope.launch(asio_dispatcher(executor()),
                                 with_context(here, try_finally(delay(1h), sleep(1ms, "cleanup"))));
    io->poll();
    co_await yield();
    io.reset();
    EXPECT_TRUE(job.is_completed());
  };
  run_blocking(destroy);
  run_blocking(pool.dispatcher(), destroy);
  EXPECT_THAT(log.events(), ElementsAre("cleanup", "cleanup"));
  EXPECT_THAT(reports.messages(), ElementsAre());
}

TEST_F(AsioContext, DestructionEndsAnOwnerOfAScopeOnAnotherOfItsDispatchers) {
  CoroutineScope scope(asio_dispatcher(executor()));
  const auto own_a_scope = [&]() -> Task<> {
    CoroutineScope inner(asio_dispatcher(asio::make_strand(*io)));
    inner.launch(sleep(1h, "child"));
    co_await await_cancellation();
  };
  for (int count = 0; count < 4; ++count) scope.launch(own_a_scope);
  std::jthread([&] { io->poll(); }).join();
  io.reset();
  EXPECT_THAT(log.events(), ElementsAre("child", "child", "child", "child"));
  EXPECT_THAT(reports.messages(), ElementsAre());
}

TEST_F(AsioContext, DestructionReportsACleanupThatItCannotWaitFor) {
  const CompletableDeferred<> later;
  CoroutineScope scope(asio_dispatcher(executor()));
  const Job job = scope.launch(try_finally(delay(1h), later.await()));
  io->poll();
  io.reset();
  EXPECT_THAT(reports.messages(), ElementsAre(HasSubstr("has stopped waiting for 1 of its")));
  later.complete();
  EXPECT_TRUE(job.is_completed());
}

TEST_F(AsioContext, AnUnconfinedDestroyerUnwindsItsCoroutinesAndItsCallersFirst) {
  CoroutineScope scope(supervising, asio_dispatcher(executor()));
  scope.launch(read_for_ever(executor()));
  const auto caller = scope.async(dispatchers::unconfined(), read_for_ever(executor()));
  io->poll();
  inside_unconfined([&] { io.reset(), log.add("destroyed"); });
  EXPECT_THAT(log.events(), ElementsAre("reader", "reader", "destroyed"));
  EXPECT_THROW(caller.get_completed(), Abandoned);
}

TEST_F(AsioContext, AnUnconfinedDestroyerUnwindsWhatItHasJustCancelled) {
  CoroutineScope scope(asio_dispatcher(executor()));
  scope.launch([&]() -> Task<> {
    const Connection link(executor());
    co_await with_context(dispatchers::unconfined(), sleep(1h, "sleeper"));
  });
  io->poll();
  inside_unconfined([&] { scope.cancel(), io.reset(), log.add("destroyed"); });
  EXPECT_THAT(log.events(), ElementsAre("sleeper", "destroyed"));
}

TEST_F(AsioContext, AnUnconfinedDestroyerEndsAsyncRunAndRunsNoStranger) {
  const CompletableDeferred<> closing;
  const auto wait = [&](const char* name) -> Task<> {
    const auto guard = log.on_exit(name);
    co_await closing.await();
  };
  CoroutineScope outside(dispatchers::unconfined());
  outside.launch(wait("stranger"));
  const auto start = [&](Scope& scope) {
    scope.launch(dispatchers::unconfined(), wait("woken"));
    scope.launch(dispatchers::unconfined(), sleep(1h, "sleeper"));
  };
  async_run(executor(), start, asio::detached);
  io->poll();
  inside_unconfined([&] {
    closing.complete();
    run_blocking([&] { io.reset(); });
    log.add("destroyed");
  });
  EXPECT_THAT(log.events(), ElementsAre("sleeper", "woken", "destroyed", "stranger"));
}

TEST_F(AsioContext, DestructionAbandonsACallerOnAnotherDispatcher) {
  CoroutineScope scope(dispatchers::cpu());
  const auto waiter = scope.async(CoroutineStart::undispatched, asio::post(*io, use_task));
  io.reset();
  waiter.join_blocking();
  EXPECT_THROW(waiter.get_completed(), Abandoned);
}

TEST_F(AsioContext, DestructionWaitsForAsyncRunAndThenDropsItsHandler) {
  const auto elsewhere = [&]() -> Task<> {
    const auto guard = log.on_exit("task");
    const Connection link(executor());
    co_await run_interruptible(dispatchers::io(), [](std::stop_token stop) {
      while (!stop.stop_requested()) std::this_thread::yield();
    });
  };
  asio::co_spawn(*io, await_task(elsewhere()), asio::detached);
  io->poll();
  io.reset();
  EXPECT_THAT(log.events(), ElementsAre("task", "awaitable"));
}

TEST_F(AsioContext, DestructionUnwindsNestedCoroutinesOfBothKindsInnermostFirst) {
  const auto outer = [&]() -> Task<> {
    const auto guard = log.on_exit("outer");
    co_await asio::co_spawn(executor(), await_task(read_for_ever(executor())), use_task);
  };
  async_run(executor(), outer, asio::detached);
  io->poll();
  io.reset();
  EXPECT_THAT(log.events(), ElementsAre("reader", "awaitable", "outer"));
  EXPECT_THAT(reports.messages(), ElementsAre());
}

TEST_F(AsioContext, AsyncRunIsWorkAndGivesValuesAndErrors) {
  const auto record = [&](const std::exception_ptr& error, int value) {
    log.add(error ? message_of(error) : std::to_string(value));
  };
  async_run(executor(), with_context(dispatchers::cpu(), [] { return 7; }), record);
  async_run(executor(), []() -> int { throw std::range_error("received"); }, record);
  async_run(executor(), [] { throw std::range_error("detached"); }, asio::detached);
  io->run();
  EXPECT_THAT(log.events(), UnorderedElementsAre("7", "received"));
  EXPECT_THAT(reports.messages(), ElementsAre("detached"));
}

TEST_F(AsioContext, ValuesAndErrorsCrossBothKindsOfCoroutine) {
  const auto halve = [&](int even) -> asio::awaitable<int> {
    const auto body = [&] { return even % 2 == 0 ? even / 2 : throw std::range_error("odd"); };
    co_return co_await async_run(executor(), body, asio::use_awaitable);
  };
  EXPECT_EQ(run_blocking(*io, asio::co_spawn(*io, halve(8), use_task)), 4);
  EXPECT_THROW(run_blocking(*io, asio::co_spawn(*io, halve(7), use_task)), std::range_error);
}

TEST_F(AsioContext, CancellationCrossesBothKindsOfCoroutine) {
  run_blocking(*io, [&](Scope& scope) -> Task<> {
    const CompletableDeferred<> started;
    const auto inner = [&]() -> Task<> {
      started.complete();
      co_await read_for_ever(executor());
    };
    const Job outer = scope.launch(asio::co_spawn(*io, await_task(inner()), use_task));
    co_await started.await();
    co_await outer.cancel_and_join();
  });
  EXPECT_THAT(log.events(), ElementsAre("reader", "awaitable"));
}

TEST_F(AsioContext, CancellingParallelAwaitablesIsNoError) {
  const auto both = [&]() -> asio::awaitable<void> {
    using asio::experimental::awaitable_operators::operator&&;
    co_await (await_task(sleep(1h, "left")) && await_task(sleep(1h, "right")));
  };
  CoroutineScope scope(asio_dispatcher(executor()));
  const Job job = scope.launch(asio::co_spawn(executor(), both, use_task));
  io->poll();
  job.cancel();
  io->run();
  EXPECT_TRUE(job.outcome()->is_cancelled());
  EXPECT_THAT(log.events(), UnorderedElementsAre("left", "right", "awaitable", "awaitable"));
}

TEST_F(AsioContext, JoinOrCancelGivesGraceAndThenCancels) {
  run_blocking(*io, [&](Scope& scope) -> Task<> {
    const Job quick = scope.launch(sleep(1ms, "quick"));
    const Job stuck = scope.launch(read_for_ever(executor()));
    log.add(co_await join_or_cancel(quick, 1h) ? "in time" : "cancelled");
    log.add(co_await join_or_cancel(stuck, 1ms) ? "in time" : "cancelled");
  });
  EXPECT_THAT(log.events(), ElementsAre("quick", "in time", "reader", "cancelled"));
}

}  // namespace
}  // namespace galpi
