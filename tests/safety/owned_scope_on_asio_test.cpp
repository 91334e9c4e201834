// A CoroutineScope can be destroyed on a thread that Asio needs for its children.

#include <atomic>
#include <memory>
#include <vector>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/experimental/concurrent_channel.hpp>
#include <boost/asio/steady_timer.hpp>

#include "asio/loopback.hpp"
#include "places.hpp"
#include "support/stress.hpp"

namespace galpi::testing_support {
namespace {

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
      start_and_destroy(context, read_until_cancelled(executor, log));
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
    start_and_destroy(asio_dispatcher(other), read_until_cancelled(other, log));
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
    start_and_destroy(asio_dispatcher(io.get_executor()),
                      read_until_cancelled(io.get_executor(), log));
  });
  EXPECT_THROW(io.run(), std::range_error);
  EXPECT_EQ(log.events(), Texts{"cleaned"});
}

Task<> wait_for_timer(asio::any_io_executor executor, std::atomic<int>& ended) {
  const OnExit count([&] { ++ended; });
  asio::steady_timer timer(executor, 1h);
  co_await timer.async_wait(use_task);
}

TEST_P(OnAsio, TheDestructorEndsAChildWhoseCompletionIsQueuedBehindIt) {
  const CompletableDeferred<> done;
  asio::post(executor, [&] {
    const auto timer = std::make_shared<asio::steady_timer>(executor, 1h);
    auto owner = std::make_unique<Owner>(
        asio_dispatcher(executor),
        try_finally(timer->async_wait(asio::as_tuple(use_task)), [&] { log.add("cleaned"); }));
    timer->cancel();
    asio::post(executor, [&, timer, owner = std::move(owner)]() mutable {
      owner.reset();
      done.complete();
    });
  });
  done.join_blocking();
  EXPECT_EQ(log.events(), Texts{"cleaned"});
}

TEST_P(OnAsio, ManyOwnersEndInPlainHandlers) {
  may_wait_long = true;
  const int owners = stress_rounds(3000);
  std::atomic<int> ended = 0;
  const CompletableDeferred<> done;
  asio::post(executor, [&] {
    for (int count = 0; count < owners; ++count) {
      auto owner =
          std::make_unique<Owner>(asio_dispatcher(executor), wait_for_timer(executor, ended));
      asio::post(executor, [&, owner = std::move(owner)]() mutable {
        owner.reset();
        if (ended == owners) done.complete();
      });
    }
  });
  done.join_blocking();
  EXPECT_EQ(ended, owners);
}

TEST_P(OnAsio, AnOwnerEndsManyChildrenThatAreInOperations) {
  may_wait_long = true;
  const int children = stress_rounds(10000);
  std::atomic<int> ended = 0;
  run([&](Scope& outer) {
    CoroutineScope scope(outer.context());
    for (int count = 0; count < children; ++count) {
      scope.launch(CoroutineStart::undispatched, wait_for_timer(executor, ended));
    }
  });
  EXPECT_EQ(ended, children);
}

TEST_P(OnAsio, ItsChildMayBeInAnOperationThatCompletesUnderALock) {
  asio::experimental::concurrent_channel<void(boost::system::error_code, int)> numbers(executor);
  const std::jthread sender([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) numbers.try_send(boost::system::error_code(), 1);
  });
  const int owners = stress_rounds(100);
  std::atomic<int> ended = 0;
  for (int count = 0; count < owners; ++count) {
    start_and_destroy({}, [&]() -> Task<> {
      const OnExit count_end([&] { ++ended; });
      for (;;) co_await numbers.async_receive(use_task);
    });
  }
  EXPECT_EQ(ended, owners);
}

TEST(OwnedScope, AContextThatIsPolledOnceAFrameKeepsItsCoroutines) {
  asio::io_context io;
  const Dispatcher dispatcher = asio_dispatcher(io.get_executor());
  const std::jthread frames([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      io.restart();
      io.poll();
      std::this_thread::yield();
    }
  });
  for (int count = 0; count < 20; ++count) {
    EXPECT_EQ(run_blocking(dispatcher, std::this_thread::get_id), frames.get_id());
  }
}

}  // namespace
}  // namespace galpi::testing_support
