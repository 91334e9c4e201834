// The workloads of jobs and timers.

#include <chrono>
#include <ctime>
#include <thread>

#include "workload.hpp"

namespace bench {
namespace {

using namespace galpi;
using namespace std::chrono_literals;
using peer::sum_below;

Task<Long> spawn(Long count) {
  Long sum = 0;
  co_await coroutine_scope([&](Scope& scope) -> Task<> {
    for (Long i = 0; i < count; ++i) {
      scope.launch([&sum, i]() -> Task<> {
        sum += i;
        co_return;
      });
    }
    co_return;
  });
  co_return sum;
}

Task<Long> skynet(Long first, Long size) {
  if (size == 1) co_return first;
  co_return co_await sum_all<10>(
      [first, size](Long index) { return skynet(first + index * (size / 10), size / 10); });
}

Task<Long> skynet_root(Long tasks) { return skynet(0, (tasks * 9 + 1) / 10); }

Task<Long> timeout(Long count) {
  Long sum = 0;
  for (Long i = 0; i < count; ++i) {
    sum += co_await with_timeout(60s, [i]() -> Task<Long> {
      co_await yield();
      co_return i;
    });
  }
  co_return sum;
}

struct Tally {
  Long waiting = 0;
  Long cleanups = 0;
};

struct Cleanup {
  ~Cleanup() { ++tally.cleanups; }

  Tally& tally;
};

Task<> park(int depth, Tally& tally) {
  const Cleanup cleanup{tally};
  if (depth > 1) co_return co_await park(depth - 1, tally);
  ++tally.waiting;
  co_await await_cancellation();
}

peer::Sample cancel(Long count) {
  Tally tally;
  return run_blocking([&](Scope& scope) -> Task<peer::Sample> {
    const Job parent = scope.launch([&](Scope& inner) {
      for (Long i = 0; i < count; ++i) inner.launch(park(3, tally));
    });
    while (tally.waiting < count) co_await yield();
    const auto start = peer::Clock::now();
    co_await parent.cancel_and_join();
    co_return {tally.cleanups, peer::Clock::now() - start};
  });
}

double parked(Long count) {
  Long waiting = 0;
  return run_blocking([&](Scope& scope) -> Task<double> {
    const double before = peer::resident_bytes();
    for (Long i = 1; i <= count; ++i) {
      scope.launch([&waiting]() -> Task<> {
        ++waiting;
        co_await delay(1h);
      });
      if (i % 1'000 == 0) co_await yield();
    }
    peer::require(waiting == count, "checksum");
    const double after = peer::resident_bytes();
    scope.job().cancel_children();
    co_return (after - before) / static_cast<double>(count);
  });
}

// The megabytes that stay resident when all but one in 1,000 of a burst of coroutines have ended.
double after_burst(Long count) {
  const CompletableDeferred<> most;
  const CompletableDeferred<> few;
  Long ended = 0;
  return run_blocking([&](Scope& scope) -> Task<double> {
    for (Long i = 0; i < count; ++i) {
      scope.launch([&ended, &gate = i % 1'000 == 0 ? few : most]() -> Task<> {
        co_await gate.await();
        ++ended;
      });
    }
    co_await yield();
    most.complete();
    co_await delay(6s);
    peer::require(ended == count - count / 1'000, "checksum");
    const double resident = peer::resident_bytes();
    few.complete();
    co_return resident / 1e6;
  });
}

// The processor time that a pool takes in the second after its work has ended.
double idle() {
  const ThreadPool pool(2);
  run_blocking(pool.dispatcher(), skynet(0, 1'000));
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(1s);
  return static_cast<double>(std::clock() - before) * 1e6 / CLOCKS_PER_SEC;
}

constexpr Long skynet_tasks = 1'111'111;

const Register registered{
    {"yield", "ns/yield", [] { return on_one_thread(2'000'000, 2'000'000, yields); }},
    {"spawn", "ns/child", [] { return on_one_thread(1'000'000, sum_below(1'000'000), spawn); }},
    {"skynet_1t", "ns/task",
     [] { return on_one_thread(skynet_tasks, sum_below(1'000'000), skynet_root); }},
    {"skynet_2t", "ns/task",
     [] { return on_two_threads(skynet_tasks, sum_below(1'000'000), skynet_root); }},
    {"timeout", "ns/op", [] { return on_one_thread(200'000, sum_below(200'000), timeout); }},
    {"cancel", "ns/child",
     [] { return peer::best_sample(100'000, 300'000, [] { return cancel(100'000); }); }},
    {"parked", "bytes", [] { return parked(1'000'000); }},
    {"spawn_10x", "ns/child",
     [] { return on_one_thread(10'000'000, sum_below(10'000'000), spawn); }},
    {"skynet_10x", "ns/task",
     [] { return on_two_threads(11'111'111, sum_below(10'000'000), skynet_root); }},
    {"cancel_10x", "ns/child",
     [] { return peer::best_sample(1'000'000, 3'000'000, [] { return cancel(1'000'000); }); }},
    {"parked_10x", "bytes", [] { return parked(10'000'000); }},
    {"after_burst", "MB", [] { return after_burst(1'000'000); }},
    {"idle", "us/s", idle},
};

}  // namespace
}  // namespace bench
