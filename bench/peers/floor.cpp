// The workloads on bare C++20 coroutines. See ../WORKLOADS.md.

#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <coroutine>
#include <thread>
#include <vector>

#include "echo_client.hpp"
#include "floor_runtime.hpp"
#include "measure.hpp"

namespace {

using namespace peer;

[[gnu::noinline]] Task step(Long i) {
  if (i < 0) co_await Yield{};
  co_return i;
}

Task call(Long count) {
  Long sum = 0;
  for (Long i = 0; i < count; ++i) sum += co_await step(i);
  co_return sum;
}

[[gnu::noinline]] Generator range(Long count) {
  for (Long i = 0; i < count; ++i) co_yield i;
}

Long sum_of(Generator items) {
  Long sum = 0;
  while (items.advance()) sum += items.value();
  return sum;
}

Child yielder(Long count) {
  Long done = 0;
  for (; done < count; ++done) co_await Yield{};
  co_return done;
}

Task yield(Long count) {
  Scope scope;
  scope.launch(yielder(count / 2));
  scope.launch(yielder(count / 2));
  co_return co_await scope;
}

Child trivial(Long i) { co_return i; }

Task spawn(Long count) {
  Scope scope;
  for (Long i = 0; i < count; ++i) scope.launch(trivial(i));
  co_return co_await scope;
}

Child skynet_node(Long first, Long size, Order order) {
  if (size == 1) co_return first;
  Scope scope;
  for (Long i = 0; i < 10; ++i)
    scope.launch(skynet_node(first + i * (size / 10), size / 10, order), order);
  co_return co_await scope;
}

Task skynet(Order order) {
  Scope scope;
  scope.launch(skynet_node(0, 1'000'000, order));
  co_return co_await scope;
}

Child reflect(Rendezvous& ping, Rendezvous& pong, Long count) {
  for (Long i = 0; i < count; ++i) {
    const Long value = co_await ping.receive();
    co_await pong.send(value);
  }
  co_return 0;
}

Task pingpong(Long count) {
  Rendezvous ping, pong;
  Scope scope;
  scope.launch(reflect(ping, pong, count));
  Long sum = 0;
  for (Long i = 0; i < count; ++i) {
    co_await ping.send(i);
    sum += co_await pong.receive();
  }
  co_await scope;
  co_return sum;
}

constexpr Long flow_checksum = 25'258'465'682'624;

Generator mapped(Generator source) {
  while (source.advance()) co_yield source.value() ^ (source.value() >> 3);
}

Generator filtered(Generator source) {
  while (source.advance()) {
    if ((source.value() & 1) == 0) co_yield source.value();
  }
}

// The shape of a Kotlin Flow taken literally: every stage's emit is a suspending call.
[[gnu::noinline]] Task emit_to_sum(Long value, Long& sum) { co_return sum += value; }

[[gnu::noinline]] Task emit_to_filter(Long value, Long& sum) {
  if ((value & 1) == 0) co_await emit_to_sum(value, sum);
  co_return 0;
}

[[gnu::noinline]] Task emit_to_map(Long value, Long& sum) {
  co_return co_await emit_to_filter(value ^ (value >> 3), sum);
}

Task flow_push(Long count) {
  Long sum = 0;
  for (Long i = 0; i < count; ++i) co_await emit_to_map(i, sum);
  co_return sum;
}

Task suspend_once(Long i) {
  co_await Yield{};
  co_return i;
}

Task timeout(Long count) {
  Long sum = 0;
  for (Long i = 0; i < count; ++i) {
    add_timer(std::chrono::seconds(60), std::noop_coroutine());
    sum += co_await suspend_once(i);
    remove_earliest_timer();
  }
  co_return sum;
}

struct Cancelled {};

struct Cleanup {
  ~Cleanup() { ++count; }

  Long& count;
};

struct AwaitCancellation : std::suspend_always {
  void await_suspend(std::coroutine_handle<> self) { parked.push_back(self); }

  std::vector<std::coroutine_handle<>>& parked;
};

template <bool Throws>
BasicTask<Throws> park(int depth, std::vector<std::coroutine_handle<>>& parked, Long& cleanups) {
  const Cleanup cleanup{cleanups};
  if (depth > 1) co_return co_await park<Throws>(depth - 1, parked, cleanups);
  co_await AwaitCancellation{{}, parked};
  throw Cancelled{};
}

// Cancels by throwing from the innermost frame, or else by destroying the frames.
template <bool Throws>
Sample cancel(Long count) {
  Long cleanups = 0;
  std::vector<std::coroutine_handle<>> parked;
  std::vector<BasicTask<Throws>> children;
  for (Long i = 0; i < count; ++i) children.emplace_back(park<Throws>(3, parked, cleanups)).start();
  return timed([&] {
    if constexpr (Throws) {
      for (auto handle : parked) handle.resume();
    }
    children.clear();
    return cleanups;
  });
}

Child sleeper() {
  co_await Delay{{}, std::chrono::hours(1)};
  co_return 0;
}

double parked(Long count) {
  const double before = resident_bytes();
  Scope scope;
  for (Long i = 0; i < count; ++i) scope.launch(sleeper());
  run_queue.drain();
  require(std::ssize(timers) == count, "checksum");
  return (resident_bytes() - before) / double(count);
}

// No coroutines at all: one receive and one send per readiness event.
void echo_server(int listener) {
  const int poller = epoll_create1(0);
  for (Long i = 0; i < echo_connections; ++i) {
    epoll_event event{.events = EPOLLIN, .data = {.fd = accept(listener, nullptr, nullptr)}};
    set_no_delay(event.data.fd);
    require(epoll_ctl(poller, EPOLL_CTL_ADD, event.data.fd, &event) == 0, "epoll_ctl");
  }
  std::array<epoll_event, echo_connections> events;
  for (Long open = echo_connections; open > 0;) {
    const int ready = epoll_wait(poller, events.data(), echo_connections, -1);
    for (int i = 0; i < ready; ++i) {
      const int fd = events[i].data.fd;
      Message message;
      if (const ssize_t size = recv(fd, &message, sizeof message, 0); size > 0) {
        require(send(fd, &message, size, 0) == size, "send");
      } else {
        close(fd);
        --open;
      }
    }
  }
}

double echo() {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  require(bind(listener, reinterpret_cast<sockaddr*>(&address), size) == 0, "bind");
  require(listen(listener, echo_connections) == 0, "listen");
  require(getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size) == 0, "getsockname");
  const std::jthread server(echo_server, listener);
  return echo_client(ntohs(address.sin_port));
}

double measure(Task (*workload)(Long), Long count, Long checksum) {
  return best(count, checksum, [=] { return run(workload(count)); });
}

double measure_skynet(Order order) {
  return best(1'111'111, sum_below(1'000'000), [=] { return run(skynet(order)); });
}

double measure_generator(Long count) {
  return best(count, sum_below(count), [=] { return sum_of(range(count)); });
}

double measure_flow(Long count) {
  return best(count, flow_checksum, [=] { return sum_of(filtered(mapped(range(count)))); });
}

double measure_cancel(Sample (*workload)(Long), Long count) {
  return best_sample(count, 3 * count, [=] { return workload(count); });
}

constexpr Workload workloads[] = {
    {"call", "ns/call", [] { return measure(call, 10'000'000, sum_below(10'000'000)); }},
    {"generator", "ns/item", [] { return measure_generator(10'000'000); }},
    {"yield", "ns/yield", [] { return measure(yield, 2'000'000, 2'000'000); }},
    {"spawn", "ns/child", [] { return measure(spawn, 1'000'000, sum_below(1'000'000)); }},
    {"skynet_1t", "ns/task", [] { return measure_skynet(Order::lifo); }},
    {"skynet_fifo", "ns/task", [] { return measure_skynet(Order::fifo); }},
    {"pingpong_1t", "ns/trip", [] { return measure(pingpong, 200'000, sum_below(200'000)); }},
    {"flow", "ns/item", [] { return measure_flow(10'000'000); }},
    {"flow_push", "ns/item", [] { return measure(flow_push, 10'000'000, flow_checksum); }},
    {"timeout", "ns/op", [] { return measure(timeout, 200'000, sum_below(200'000)); }},
    {"cancel", "ns/child", [] { return measure_cancel(cancel<false>, 100'000); }},
    {"cancel_throw", "ns/child", [] { return measure_cancel(cancel<true>, 100'000); }},
    {"parked", "bytes", [] { return parked(1'000'000); }},
    {"echo", "ns/trip", echo},
};

}  // namespace

int main(int argc, char** argv) { return run_workloads(workloads, argc, argv); }
