#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/compose.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>

#include <galpi/dispatch/run_blocking.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/time/timeout.hpp>

#include "loopback.hpp"
#include "support/event_log.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

using namespace std::chrono_literals;
using namespace testing_support;
using boost::system::error_code;
using boost::system::system_error;
using testing::ElementsAre;

Task<std::size_t> read_exactly(tcp::socket& socket, std::size_t size) {
  std::string bytes(size, '\0');
  co_return co_await asio::async_read(socket, asio::buffer(bytes), use_task);
}

/// An operation that does with its handler whatever `start` does.
template <class Signature = void()>
auto custom_operation(auto start) {
  return asio::async_initiate<const UseTask&, Signature>(start, use_task);
}

class UseTaskTest : public testing::Test {
 protected:
  void send(const std::string& bytes) { asio::write(link.far, asio::buffer(bytes)); }

  asio::io_context io;
  Connection link{io.get_executor()};
  EventLog log;
};

TEST_F(UseTaskTest, GivesTheOperationsValue) {
  send("hello");
  EXPECT_EQ(run_blocking(io, read_exactly(link.near, 5)), 5U);
}

TEST_F(UseTaskTest, GivesSeveralValuesAsATuple) {
  const auto start = [](auto handler) { handler(error_code(), 1, std::string("two")); };
  EXPECT_EQ(run_blocking(custom_operation<void(error_code, int, std::string)>(start)),
            std::tuple(1, std::string("two")));
}

TEST_F(UseTaskTest, PeersResetInTheMiddleOfAReadIsThrown) {
  error_code code;
  run_blocking(io, [&](Scope& scope) -> Task<> {
    send("he");
    scope.launch([&] {
      link.far.set_option(tcp::socket::linger(true, 0));
      link.far.close();
    });
    try {
      co_await read_exactly(link.near, 5);
    } catch (const system_error& error) {
      code = error.code();
      EXPECT_THAT(error.what(), testing::Not(testing::HasSubstr(".hpp")));
    }
  });
  EXPECT_EQ(code, asio::error::connection_reset);
}

TEST_F(UseTaskTest, AsTupleAndRedirectErrorReturnTheError) {
  link.far.close();
  char byte = 0;
  const auto [code, size] =
      run_blocking(io, link.near.async_read_some(asio::buffer(&byte, 1), asio::as_tuple(use_task)));
  EXPECT_EQ(code, asio::error::eof);
  EXPECT_EQ(size, 0U);

  error_code redirected;
  auto token = asio::redirect_error(use_task, redirected);
  EXPECT_EQ(run_blocking(io, link.near.async_read_some(asio::buffer(&byte, 1), token)), 0U);
  EXPECT_EQ(redirected, asio::error::eof);
}

TEST_F(UseTaskTest, TimeoutInTheMiddleOfAReadTakesTheBufferBack) {
  send("he");
  EXPECT_THROW(run_blocking(io, with_timeout(20ms, read_exactly(link.near, 100))), Timeout);
  // A read that was still pending would take these bytes, into a buffer that is gone.
  send("llo");
  EXPECT_EQ(run_blocking(io, read_some(link.near)), 3U);
}

TEST_F(UseTaskTest, CancelledCallerDoesNotBegin) {
  const auto start = [&](auto /*handler*/) { log.add("begun"); };
  const auto body = [&](Scope& scope) -> Task<> {
    scope.cancel();
    co_await custom_operation(start);
  };
  EXPECT_THROW(run_blocking(body), Cancelled);
  EXPECT_THAT(log.events(), ElementsAre());
}

TEST_F(UseTaskTest, FailureToBeginIsThrownAndADroppedHandlerIsAbandoned) {
  const auto fail = [](auto /*handler*/) { throw std::range_error("no"); };
  EXPECT_THROW(run_blocking(custom_operation(fail)), std::range_error);
  EXPECT_THROW(run_blocking(custom_operation([](auto /*handler*/) {})), Abandoned);
}

TEST_F(UseTaskTest, AwaitingTwiceIsNamed) {
  const auto body = [&]() -> Task<> {
    auto operation = asio::post(io, use_task);
    co_await operation;
    co_await operation;
  };
  EXPECT_THROW(run_blocking(io, body), Misuse);
}

TEST_F(UseTaskTest, FramesOutliveAReadWhoseContextIsNotRunning) {
  CoroutineScope scope(dispatchers::unconfined());
  const Job reader = scope.launch([&]() -> Task<> {
    const auto guard = log.on_exit("unwound");
    co_await read_some(link.near);
  });
  io.stop();
  std::thread([&] { reader.cancel(); }).join();
  log.add("cancelled");
  io.restart();
  io.run();
  EXPECT_THAT(log.events(), ElementsAre("cancelled", "unwound"));
}

TEST_F(UseTaskTest, FramesOutliveAllOfAnOperationThatItsContextDestroys) {
  auto doomed = std::make_unique<asio::io_context>();
  const auto start = [&](auto handler) {
    const auto strand = asio::make_strand(*doomed);
    // Members go in reverse order, so the handler goes first.
    struct Step {
      void operator()() { last(); }
      std::shared_ptr<void> rest;
      decltype(handler) last;
    };
    const auto on = asio::get_associated_executor(handler, strand);
    asio::post(on, Step{{nullptr, [&](void* /*null*/) { log.add("rest"); }}, std::move(handler)});
  };
  CoroutineScope scope(dispatchers::unconfined());
  const auto caller = scope.async([&]() -> Task<> {
    const auto guard = log.on_exit("frame");
    co_await custom_operation(start);
  });
  doomed.reset();
  EXPECT_THAT(log.events(), ElementsAre("rest", "frame"));
  EXPECT_THROW(caller.get_completed(), Abandoned);
}

// Like Beast's http::async_read, it does not ask whether it was cancelled between two reads.
struct ReadForEver {
  void operator()(auto& self, error_code code = {}, std::size_t /*size*/ = 0) {
    if (code) return self.complete(code);
    socket->async_read_some(asio::buffer(byte, 1), std::move(self));
  }

  tcp::socket* socket;
  char* byte;
};

TEST_F(UseTaskTest, CancellationBetweenTwoStepsIsNotLost) {
  send("abc");
  char byte = 0;
  CoroutineScope scope(dispatchers::unconfined());
  const Job reader = scope.launch(asio::async_compose<const UseTask&, void(error_code)>(
      ReadForEver{&link.near, &byte}, use_task, link.near));
  reader.cancel();  // The first read has completed, and its handler is queued.
  io.run();
  EXPECT_TRUE(reader.is_completed());
}

TEST_F(UseTaskTest, SignalIsEmittedOnTheBoundExecutor) {
  const auto strand = asio::make_strand(io);
  const auto start = [&](auto handler) {
    auto slot = asio::get_associated_cancellation_slot(handler);
    slot.assign([&, handler = std::move(handler)](asio::cancellation_type /*type*/) mutable {
      log.add(strand.running_in_this_thread() ? "on the strand" : "elsewhere");
      handler();
    });
  };
  auto token = asio::bind_executor(strand, use_task);
  CoroutineScope scope(dispatchers::unconfined());
  const Job job = scope.launch(asio::async_initiate<decltype(token), void()>(start, token));
  job.cancel();
  io.run();
  EXPECT_THAT(log.events(), ElementsAre("on the strand"));
  EXPECT_TRUE(job.is_completed());
}

// The socket has no strand, so only galpi keeps the signal apart from the read's own steps.
TEST(UseTaskStress, CancelFromAnotherThreadRacesCompletion) {
  asio::thread_pool pool(2);
  Connection link(pool.get_executor());
  link.far.set_option(tcp::no_delay(true));
  std::atomic<int> ended = 0;
  const int rounds = stress_rounds(1000);
  for (int round = 0; round < rounds; ++round) {
    CoroutineScope scope(asio_dispatcher(pool.get_executor()));
    const auto reader = scope.async(CoroutineStart::undispatched, [&]() -> Task<std::size_t> {
      const OnExit count([&] { ++ended; });
      co_return co_await read_exactly(link.near, 2);
    });
    for (int byte = 0; byte < round % 3; ++byte) asio::write(link.far, asio::buffer("x", 1));
    if (round % 2 == 0) std::this_thread::yield();
    reader.cancel();
    reader.join_blocking();
    ASSERT_FALSE(reader.outcome()->is_failure());
    if (reader.outcome()->is_success()) {
      ASSERT_EQ(reader.get_completed(), 2U);
    }
  }
  EXPECT_EQ(ended, rounds);
}

}  // namespace
}  // namespace galpi
