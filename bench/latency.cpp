// The workloads that measure how long work waits on a pool that is fully loaded.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <span>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

using namespace galpi;
using namespace std::chrono_literals;
using peer::Clock;
using Times = std::vector<Clock::duration>;

void spin(Clock::duration length) {
  for (const auto end = Clock::now() + length; Clock::now() < end;) {
  }
}

Task<> batch(Scope& scope) {
  for (;;) co_await scope.launch([] { spin(1ms); }).join();
}

void launch_batches(Scope& scope) {
  for (int index = 0; index < 8; ++index) scope.launch(batch);
}

Task<Long> give(Long value) { co_return value; }

Task<Long> request(Clock::time_point due, Clock::duration& wait) {
  const Long sum = co_await sum_all<2>([](Long child) { return give(child + 1); });
  wait = Clock::now() - due;
  co_return sum;
}

Task<Long> send_requests(Scope& scope, Times& waits) {
  std::vector<Deferred<Long>> requests;
  auto due = Clock::now();
  for (Clock::duration& wait : waits) {
    due += 1300us;
    co_await delay(due - Clock::now());
    requests.push_back(scope.async(request(due, wait)));
  }
  Long sum = 0;
  for (const auto& each : requests) sum += co_await each.await();
  co_return sum;
}

Task<> relay(Channel<int> from, Channel<int> to) {
  for (;;) {
    const int token = co_await from.receive();
    spin(100us);
    co_await to.send(token);
  }
}

Task<> launch_relays(Scope& scope) {
  for (int pair = 0; pair < 2; ++pair) {
    const Channel<int> ping;
    const Channel<int> pong;
    scope.launch(relay(ping, pong));
    scope.launch(relay(pong, ping));
    co_await ping.send(0);
  }
}

Task<Long> sleeper(Clock::time_point start, std::span<Clock::duration> lags) {
  for (Clock::duration& lag : lags) {
    const auto before = Clock::now();
    const auto length = 50ms - std::chrono::floor<std::chrono::milliseconds>(before - start) % 50ms;
    co_await delay(length);
    lag = Clock::now() - before - length;
  }
  co_return std::ssize(lags);
}

Task<Long> run_sleepers(Scope& /*scope*/, Times& lags) {
  constexpr std::size_t count = 1000;
  const std::size_t rounds = lags.size() / count;
  return sum_all<count>([&lags, rounds, start = Clock::now()](Long index) {
    return sleeper(start,
                   std::span(lags).subspan(static_cast<std::size_t>(index) * rounds, rounds));
  });
}

/// The 99th percentile, in microseconds, of the `count` times that `measure` notes beside `load`.
double p99_under_load(std::size_t count, Long checksum, auto load, auto measure) {
  const ThreadPool pool(2);
  return peer::best_sample(1000, checksum, [&] {
    Times times(count);
    const Long sum = run_blocking(pool.dispatcher(), [&](Scope& scope) -> Task<Long> {
      const Job busy = scope.launch(load);
      const Long result = co_await measure(scope, times);
      busy.cancel();
      co_return result;
    });
    std::ranges::sort(times);
    return peer::Sample{sum, times[count * 99 / 100]};
  });
}

const Register registered{
    {"latency", "us", [] { return p99_under_load(500, 1500, launch_batches, send_requests); }},
    {"timer_lag", "us", [] { return p99_under_load(10'000, 10'000, launch_relays, run_sleepers); }},
};

}  // namespace
}  // namespace bench
