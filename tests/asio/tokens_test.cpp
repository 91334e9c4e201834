// use_task wherever Asio takes use_awaitable. newest_boost/ has what Boost 1.81 lacks.

#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include <boost/asio/any_completion_handler.hpp>
#include <boost/asio/append.hpp>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/consign.hpp>
#include <boost/asio/defer.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/experimental/channel.hpp>
#include <boost/asio/experimental/co_composed.hpp>
#include <boost/asio/experimental/parallel_group.hpp>
#include <boost/asio/prepend.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>

#include <galpi/time/timeout.hpp>

#include "loopback.hpp"
#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

using boost::system::error_code;

/// How a separately compiled library takes a handler.
template <class Token>
auto erased_read(tcp::socket& socket, asio::mutable_buffer buffer, Token token) {
  using Signature = void(error_code, std::size_t);
  const auto start = [&socket, buffer](asio::any_completion_handler<Signature> handler) {
    asio::async_read(socket, buffer, std::move(handler));
  };
  return asio::async_initiate<Token, Signature>(start, token);
}

Task<std::string> read_two_erased(tcp::socket& socket) {
  std::string bytes(2, '\0');
  co_await erased_read(socket, asio::buffer(bytes), use_task);
  co_return bytes;
}

auto either_timer(asio::steady_timer& one, asio::steady_timer& other) {
  return asio::experimental::make_parallel_group(one.async_wait(asio::deferred),
                                                 other.async_wait(asio::deferred))
      .async_wait(asio::experimental::wait_for_one(), use_task);
}

asio::awaitable<std::unique_ptr<int>> boxed(int value) { co_return std::make_unique<int>(value); }

class Tokens : public testing::Test {
 protected:
  asio::io_context io;
  asio::steady_timer due{io, 0s};
  asio::steady_timer never{io, 24h};
};

TEST_F(Tokens, GoThroughAnyCompletionHandler) {
  Connection link(io.get_executor());
  asio::write(link.far, asio::buffer("abc", 3));
  EXPECT_EQ(run_blocking(io, read_two_erased(link.near)), "ab");
  EXPECT_FALSE(run_blocking(io, with_timeout_or_null(1ms, read_two_erased(link.near))));
}

TEST_F(Tokens, FindTheStrandBehindAnyCompletionHandler) {
  asio::thread_pool pool(2);
  const auto strand = asio::make_strand(pool);
  asio::steady_timer timer(strand, 24h);
  bool was_on_strand = false;
  const auto start = [&](asio::any_completion_handler<void(error_code)> handler) {
    handler.get_cancellation_slot().assign([&](asio::cancellation_type /*type*/) {
      was_on_strand = strand.running_in_this_thread();
      timer.cancel();
    });
    timer.async_wait(asio::bind_cancellation_slot(asio::cancellation_slot(), std::move(handler)));
  };
  run_test([&]() -> Task<> {
    auto wait = asio::async_initiate<const UseTask&, void(error_code)>(start, use_task);
    static_cast<void>(co_await with_timeout_or_null(1s, std::move(wait)));
  });
  EXPECT_TRUE(was_on_strand);
}

TEST_F(Tokens, CancelAnErasedOperationFromAnotherThread) {
  asio::thread_pool pool(2);
  Connection link(pool.get_executor());
  run_blocking(dispatchers::cpu(), [&](Scope& scope) -> Task<> {
    for (int round = stress_rounds(200); round > 0; --round) {
      const Job reader = scope.launch(CoroutineStart::undispatched, read_two_erased(link.near));
      asio::write(link.far, asio::buffer("x", 1));
      co_await reader.cancel_and_join();
      EXPECT_FALSE(reader.outcome()->is_failure());
    }
  });
}

TEST_F(Tokens, AwaitAndCancelAParallelGroup) {
  const auto [order, first, second] = run_blocking(io, either_timer(never, due));
  EXPECT_EQ(order[0], 1U);
  EXPECT_EQ(first, asio::error::operation_aborted);
  EXPECT_FALSE(second);
  EXPECT_FALSE(run_blocking(io, with_timeout_or_null(1ms, either_timer(never, never))));
}

TEST_F(Tokens, LetAScopeWithAParallelGroupBeDestroyedOnTheContext) {
  run_blocking(io, [&]() -> Task<> {
    std::optional<CoroutineScope> scope(std::in_place, asio_dispatcher(io.get_executor()));
    const Job child = scope->launch(CoroutineStart::undispatched, either_timer(never, never));
    co_await delay(1ms);
    scope.reset();
    EXPECT_EQ(ending_of(child), "cancelled");
  });
}

TEST_F(Tokens, SignalAnOperationWithNoExecutorWhenTheCallersContextGoes) {
  std::optional<asio::any_completion_handler<void()>> kept;
  const auto start = [&](asio::any_completion_handler<void()> handler) {
    handler.get_cancellation_slot().assign([&](asio::cancellation_type /*type*/) { (*kept)(); });
    kept.emplace(std::move(handler));
  };
  auto own = std::make_unique<asio::io_context>();
  CoroutineScope scope(asio_dispatcher(own->get_executor()));
  const Job caller = scope.launch(asio::async_initiate<const UseTask&, void()>(start, use_task));
  own->poll();
  caller.cancel();
  own.reset();
  EXPECT_EQ(ending_of(caller), "cancelled");
}

TEST_F(Tokens, StartADeferredOperationWithAMoveOnlyArgument) {
  EXPECT_EQ(*run_blocking(io, asio::co_spawn(io, boxed(3), asio::deferred)(use_task)), 3);
}

TEST_F(Tokens, GoInsideEveryAdapter) {
  run_blocking(io, [&]() -> Task<> {
    const int appended = co_await due.async_wait(asio::append(use_task, 1));
    EXPECT_EQ(appended, 1);
    const auto prepended = co_await due.async_wait(asio::prepend(use_task, 2));
    EXPECT_EQ(prepended, std::tuple(2, error_code()));

    const auto kept = std::make_shared<int>();
    co_await due.async_wait(asio::consign(use_task, kept));
    EXPECT_EQ(kept.use_count(), 1);

    error_code code = asio::error::fault;
    co_await due.async_wait(
        asio::bind_allocator(std::allocator<void>(), asio::redirect_error(use_task, code)));
    EXPECT_FALSE(code);

    asio::cancellation_signal signal;
    asio::post(io, [&] { signal.emit(asio::cancellation_type::total); });
    const auto [aborted] = co_await never.async_wait(
        asio::bind_cancellation_slot(signal.slot(), asio::as_tuple(use_task)));
    EXPECT_EQ(aborted, asio::error::operation_aborted);
  });
}

TEST_F(Tokens, CancelOnABoundStrandWithAnAdapterInside) {
  asio::thread_pool pool(2);
  const auto strand = asio::make_strand(pool);
  asio::steady_timer timer(pool, 24h);
  bool was_on_strand = false;
  const auto start = [&](auto handler) {
    asio::get_associated_cancellation_slot(handler).assign([&](asio::cancellation_type /*type*/) {
      was_on_strand = strand.running_in_this_thread();
      timer.cancel();
    });
    timer.async_wait(asio::bind_cancellation_slot(asio::cancellation_slot(), std::move(handler)));
  };
  run_test([&]() -> Task<> {
    auto token = asio::bind_executor(strand, asio::as_tuple(use_task));
    auto wait = asio::async_initiate<decltype(token), void(error_code)>(start, token);
    static_cast<void>(co_await with_timeout_or_null(1s, std::move(wait)));
  });
  EXPECT_TRUE(was_on_strand);
}

TEST_F(Tokens, CanBeTheDefault) {
  UseTask::as_default_on_t<asio::steady_timer> timer(io, 24h);
  EXPECT_FALSE(run_blocking(io, with_timeout_or_null(1ms, timer.async_wait())));
  auto converted = UseTask::as_default_on(asio::steady_timer(io, 0s));
  EXPECT_TRUE(run_blocking(io, with_timeout_or_null(24h, converted.async_wait())));
}

TEST_F(Tokens, AwaitAndCancelACoComposedOperation) {
  const auto wait_for = [](asio::steady_timer& timer) {
    auto body = [](auto /*state*/, asio::steady_timer* which) -> void {
      const auto [error] = co_await which->async_wait(asio::as_tuple(asio::deferred));
      co_return {error, 7};
    };
    using Signature = void(error_code, int);
    return asio::async_initiate<const UseTask&, Signature>(
        asio::experimental::co_composed<Signature>(std::move(body), timer), use_task, &timer);
  };
  EXPECT_EQ(run_blocking(io, wait_for(due)), 7);
  EXPECT_FALSE(run_blocking(io, with_timeout_or_null(1ms, wait_for(never))));
}

TEST_F(Tokens, UseAsiosChannels) {
  asio::experimental::channel<void(error_code, std::unique_ptr<int>)> channel(io);
  run_blocking(io, [&](Scope& scope) -> Task<> {
    const auto none = co_await with_timeout_or_null(1ms, channel.async_receive(use_task));
    EXPECT_FALSE(none);
    scope.launch(channel.async_send(error_code(), std::make_unique<int>(4), use_task));
    const auto received = co_await channel.async_receive(use_task);
    EXPECT_EQ(*received, 4);
  });
}

TEST_F(Tokens, HaveTheCallersContextWhereThereIsNoIoObject) {
  const auto start = [&](auto handler) {
    const auto executor = asio::get_associated_executor(handler);
    EXPECT_EQ(&asio::query(executor, asio::execution::context), &io);
    asio::post(executor, [&, handler = std::move(handler)]() mutable {
      handler(io.get_executor().running_in_this_thread());
    });
  };
  EXPECT_TRUE(run_blocking(io, asio::async_initiate<const UseTask&, void(bool)>(start, use_task)));
  run_blocking(io, asio::post(use_task));
}

TEST_F(Tokens, GiveOneTypeForOneSignature) {
  std::vector<decltype(asio::post(io, use_task))> steps;
  steps.push_back(asio::post(io, use_task));
  steps.push_back(asio::defer(io, use_task));
  int done = 0;
  run_blocking(io, [&]() -> Task<> {
    for (auto& step : steps) {
      co_await std::move(step);
      ++done;
    }
  });
  EXPECT_EQ(done, 2);
}

}  // namespace
}  // namespace galpi
