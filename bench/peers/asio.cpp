// Boost.Asio awaitables and experimental channels. See ../WORKLOADS.md.

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/asio.hpp>
#include <boost/asio/experimental/channel.hpp>
#include <boost/asio/experimental/concurrent_channel.hpp>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "echo_client.hpp"
#include "measure.hpp"

namespace {

using namespace peer;

// ---- Asio set-up ----

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

// The concrete executor type spares Asio the cost of any_io_executor.
using Executor = asio::io_context::executor_type;
using Task = asio::awaitable<Long, Executor>;
using Timer = asio::steady_timer::rebind_executor<Executor>::other;
using Socket = tcp::socket::rebind_executor<Executor>::other;
using Acceptor = tcp::acceptor::rebind_executor<Executor>::other;
using Channel = asio::experimental::channel<Executor, void(error_code, Long)>;
using SharedChannel = asio::experimental::concurrent_channel<Executor, void(error_code, Long)>;

// Awaiting a deferred operation takes no frame, where use_awaitable takes one.
using asio::deferred;
constexpr asio::use_awaitable_t<Executor> use_task;

// This hint turns off the io_context's locks.
constexpr int one_thread = BOOST_ASIO_CONCURRENCY_HINT_UNSAFE;

Long run(int threads, Task task) {
  asio::io_context context(threads == 1 ? one_thread : threads);
  Long result = 0;
  asio::co_spawn(context, std::move(task), [&](std::exception_ptr error, Long value) {
    require(!error, "exception");
    result = value;
  });
  std::jthread second;
  if (threads == 2) second = std::jthread([&] { context.run(); });
  context.run();
  if (second.joinable()) second.join();
  return result;
}

// Runs make(0) ... make(count - 1) concurrently and sums their results. Counting the children down
// is faster than a parallel_group, which would also pass cancellation on to them.
Task sum_all(Long count, auto make) {
  const Executor executor = co_await asio::this_coro::executor;
  std::atomic<Long> sum = 0, running = count;
  std::optional<asio::any_completion_handler<void()>> resume;  // Boost 1.81 cannot assign one.
  const auto finish = [&](std::exception_ptr, Long value) {
    sum += value;
    if (--running == 0) (*resume)();
  };
  const auto start = [&](auto handler) {
    resume.emplace(std::move(handler));
    for (Long i = 0, end = count; i < end; ++i) asio::co_spawn(executor, make(i), finish);
  };
  co_await asio::async_initiate<decltype(deferred), void()>(start, deferred);
  co_return sum;
}

// ---- Workloads ----

[[gnu::noinline]] Task step(Long i) {
  if (i < 0) co_await asio::post(co_await asio::this_coro::executor, deferred);
  co_return i;
}

Task call(Long count) {
  Long sum = 0;
  for (Long i = 0; i < count; ++i) sum += co_await step(i);
  co_return sum;
}

Task yielder(Long count) {
  const Executor executor = co_await asio::this_coro::executor;
  Long done = 0;
  for (; done < count; ++done) co_await asio::post(executor, deferred);
  co_return done;
}

Task yield(Long count) {
  return sum_all(2, [=](Long) { return yielder(count / 2); });
}

Task trivial(Long i) { co_return i; }

// The io_context serves as the scope: run() returns once every child has finished.
Long spawn(Long count) {
  asio::io_context context(one_thread);
  Long sum = 0;
  asio::post(context, [&] {
    for (Long i = 0; i < count; ++i) {
      asio::co_spawn(context, trivial(i), [&](std::exception_ptr, Long value) { sum += value; });
    }
  });
  context.run();
  return sum;
}

Task skynet(Long first, Long size) {
  if (size == 1) return trivial(first);
  return sum_all(10, [=](Long i) { return skynet(first + i * (size / 10), size / 10); });
}

// An asynchronous operation always goes through the queue, so each side first tries without one.
bool try_receive(auto& channel, Long& value) {
  return channel.try_receive([&](error_code, Long received) { value = received; });
}

Task serve(auto& ping, auto& pong, Long count) {
  Long sum = 0;
  for (Long i = 0, value = 0; i < count; ++i) {
    if (!ping.try_send(error_code{}, i)) co_await ping.async_send(error_code{}, i, deferred);
    if (!try_receive(pong, value)) value = co_await pong.async_receive(deferred);
    sum += value;
  }
  co_return sum;
}

Task reflect(auto& ping, auto& pong, Long count) {
  for (Long i = 0, value = 0; i < count; ++i) {
    if (!try_receive(ping, value)) value = co_await ping.async_receive(deferred);
    if (!pong.try_send(error_code{}, value))
      co_await pong.async_send(error_code{}, value, deferred);
  }
  co_return 0;
}

template <class AnyChannel>
Task pingpong(Long count) {
  const Executor executor = co_await asio::this_coro::executor;
  AnyChannel ping(executor, 0), pong(executor, 0);
  co_return co_await sum_all(
      2, [&](Long i) { return i == 0 ? serve(ping, pong, count) : reflect(ping, pong, count); });
}

Task produce(SharedChannel& channel, Long first, Long count) {
  for (Long i = first; i < first + count; ++i) {
    if (!channel.try_send(error_code{}, i)) co_await channel.async_send(error_code{}, i, deferred);
  }
  co_return 0;
}

Task consume(SharedChannel& channel, Long count) {
  Long sum = 0;
  for (Long i = 0, value = 0; i < count; ++i) {
    if (!try_receive(channel, value)) value = co_await channel.async_receive(deferred);
    sum += value;
  }
  co_return sum;
}

Task pipeline(Long count) {
  SharedChannel channel(co_await asio::this_coro::executor, 64);
  const Long half = count / 2;
  co_return co_await sum_all(
      4, [&](Long i) { return i < 2 ? produce(channel, i * half, half) : consume(channel, half); });
}

// Asio has no mutex; a channel of capacity one stands in for it.
Task increment(SharedChannel& lock, Long& counter, Long count) {
  for (Long i = 0; i < count; ++i) {
    if (!lock.try_send(error_code{}, 0)) co_await lock.async_send(error_code{}, 0, deferred);
    ++counter;
    lock.try_receive([](auto...) {});
  }
  co_return 0;
}

Task mutex(Long count) {
  SharedChannel lock(co_await asio::this_coro::executor, 1);
  Long counter = 0;
  co_await sum_all(100, [&](Long) { return increment(lock, counter, count / 100); });
  co_return counter;
}

// A timer that signals the operation's cancellation slot is faster than `timer || operation`.
Task timeout(Long count) {
  const Executor executor = co_await asio::this_coro::executor;
  // With an earlier timer pending, a new one needs no system call.
  Timer earlier(executor, std::chrono::seconds(30));
  earlier.async_wait(asio::detached);
  Timer timer(executor);
  asio::cancellation_signal signal;
  Long sum = 0;
  for (Long i = 0; i < count; ++i) {
    timer.expires_after(std::chrono::seconds(60));
    timer.async_wait([&](error_code error) {
      if (!error) signal.emit(asio::cancellation_type::terminal);
    });
    co_await asio::post(executor, asio::bind_cancellation_slot(signal.slot(), use_task));
    sum += i * static_cast<Long>(timer.cancel());
  }
  co_return sum;
}

struct Cleanup {
  ~Cleanup() { ++count; }

  Long& count;
};

Task park(int depth, Long& waiting, Long& cleanups) {
  const Cleanup cleanup{cleanups};
  if (depth > 1) co_return co_await park(depth - 1, waiting, cleanups);
  Channel never(co_await asio::this_coro::executor, 0);
  ++waiting;
  co_await never.async_receive(asio::as_tuple(deferred));  // As a value, so that nothing throws.
  co_return 0;
}

Sample cancel(Long count) {
  asio::io_context context(one_thread);
  std::vector<asio::cancellation_signal> signals(count);
  Long waiting = 0, cleanups = 0;
  for (auto& signal : signals) {
    asio::co_spawn(context, park(3, waiting, cleanups),
                   asio::bind_cancellation_slot(signal.slot(), asio::detached));
  }
  context.poll();
  require(waiting == count && cleanups == 0, "all parked");
  return timed([&] {
    for (auto& signal : signals) signal.emit(asio::cancellation_type::terminal);
    context.run();
    return cleanups;
  });
}

Task sleeper(Long& waiting) {
  Timer timer(co_await asio::this_coro::executor, std::chrono::hours(1));
  ++waiting;
  co_await timer.async_wait(deferred);
  co_return 0;
}

double parked(Long count) {
  asio::io_context context(one_thread);
  Long waiting = 0;
  const double before = resident_bytes();
  for (Long i = 0; i < count; ++i) {
    asio::co_spawn(context, sleeper(waiting), asio::detached);
    if (i % 1'000 == 999) context.poll();
  }
  require(waiting == count, "checksum");
  return (resident_bytes() - before) / double(count);
}

Task echo_connection(Socket socket) {
  socket.set_option(tcp::no_delay(true));
  Message message;
  for (;;) {
    const std::size_t size = co_await socket.async_read_some(asio::buffer(message), deferred);
    co_await asio::async_write(socket, asio::buffer(message, size), deferred);
  }
}

Task echo_server(Acceptor& acceptor) {
  for (Long i = 0; i < echo_connections; ++i) {
    Socket socket = co_await acceptor.async_accept(deferred);
    asio::co_spawn(acceptor.get_executor(), echo_connection(std::move(socket)), asio::detached);
  }
  co_return 0;
}

double echo() {
  asio::io_context context(one_thread);
  Acceptor acceptor(context, tcp::endpoint(asio::ip::address_v4::loopback(), 0));
  const std::uint16_t port = acceptor.local_endpoint().port();
  asio::co_spawn(context, echo_server(acceptor), asio::detached);
  const std::jthread server([&] { context.run(); });
  return echo_client(port);
}

double measure(int threads, Task (*workload)(Long), Long count, Long checksum) {
  return best(count, checksum, [=] { return run(threads, workload(count)); });
}

double measure_spawn(Long count) {
  return best(count, sum_below(count), [=] { return spawn(count); });
}

double measure_skynet(int threads) {
  return best(1'111'111, sum_below(1'000'000), [=] { return run(threads, skynet(0, 1'000'000)); });
}

double measure_cancel(Long count) {
  return best_sample(count, 3 * count, [=] { return cancel(count); });
}

constexpr Workload workloads[] = {
    {"call", "ns/call", [] { return measure(1, call, 10'000'000, sum_below(10'000'000)); }},
    {"yield", "ns/yield", [] { return measure(1, yield, 2'000'000, 2'000'000); }},
    {"spawn", "ns/child", [] { return measure_spawn(1'000'000); }},
    {"skynet_1t", "ns/task", [] { return measure_skynet(1); }},
    {"skynet_2t", "ns/task", [] { return measure_skynet(2); }},
    {"pingpong_1t", "ns/trip",
     [] { return measure(1, pingpong<Channel>, 200'000, sum_below(200'000)); }},
    {"pingpong_2t", "ns/trip",
     [] { return measure(2, pingpong<SharedChannel>, 200'000, sum_below(200'000)); }},
    {"pipeline", "ns/item", [] { return measure(2, pipeline, 1'000'000, sum_below(1'000'000)); }},
    {"mutex", "ns/lock", [] { return measure(2, mutex, 1'000'000, 1'000'000); }},
    {"timeout", "ns/op", [] { return measure(1, timeout, 200'000, sum_below(200'000)); }},
    {"cancel", "ns/child", [] { return measure_cancel(100'000); }},
    {"parked", "bytes", [] { return parked(1'000'000); }},
    {"echo", "ns/trip", echo},
};

}  // namespace

int main(int argc, char** argv) { return run_workloads(workloads, argc, argv); }
