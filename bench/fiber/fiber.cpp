// The workloads of stackful coroutines.

#include <chrono>

#include <galpi/fiber.hpp>

#include "workload.hpp"

namespace bench {
namespace {

using namespace galpi;
using namespace std::chrono_literals;

Long fiber_switch(Long count) {
  Long switches = 0;
  StackfulGenerator<Long> other([&switches](auto& yield) {
    for (;;) yield(++switches);
  });
  while (switches < count) {
    ++switches;
    other.resume();
  }
  return switches;
}

Task<Long> fiber_yield(Long count) {
  return sum_all<2>([count](Long /*index*/) {
    return in_fiber([count] {
      Long done = 0;
      for (; done < count / 2; ++done) this_fiber::await(yield());
      return done;
    });
  });
}

Task<Long> fiber_spawn(Long count) {
  Long sum = 0;
  co_await coroutine_scope([&](Scope& scope) {
    for (Long i = 0; i < count; ++i) scope.launch(in_fiber([&sum, i] { sum += i; }));
  });
  co_return sum;
}

double fiber_parked(Long count) {
  Long waiting = 0;
  return run_blocking([&](Scope& scope) -> Task<double> {
    const double before = peer::resident_bytes();
    for (Long i = 0; i < count; ++i) {
      scope.launch(in_fiber([&waiting] {
        ++waiting;
        this_fiber::await(delay(1h));
      }));
    }
    co_await yield();
    peer::require(waiting == count, "checksum");
    const double after = peer::resident_bytes();
    scope.job().cancel_children();
    co_return (after - before) / static_cast<double>(count);
  });
}

struct Tally {
  Long waiting = 0;
  Long cleanups = 0;
};

struct Cleanup {
  ~Cleanup() { ++tally.cleanups; }

  Tally& tally;
};

[[gnu::noinline]] void park(int depth, Tally& tally) {
  const Cleanup cleanup{tally};
  if (depth > 1) return park(depth - 1, tally);
  ++tally.waiting;
  this_fiber::await(await_cancellation());
}

peer::Sample fiber_cancel(Long count) {
  Tally tally;
  return run_blocking([&](Scope& scope) -> Task<peer::Sample> {
    const Job parent = scope.launch([&](Scope& inner) {
      for (Long i = 0; i < count; ++i) inner.launch(in_fiber([&tally] { park(3, tally); }));
    });
    while (tally.waiting < count) co_await yield();
    const auto start = peer::Clock::now();
    co_await parent.cancel_and_join();
    co_return {tally.cleanups, peer::Clock::now() - start};
  });
}

const Register registered{
    {"fiber_switch", "ns/switch",
     [] { return peer::best(10'000'000, 10'000'000, [] { return fiber_switch(10'000'000); }); }},
    {"fiber_yield", "ns/yield", [] { return on_one_thread(2'000'000, 2'000'000, fiber_yield); }},
    {"fiber_spawn", "ns/child",
     [] { return on_one_thread(1'000'000, peer::sum_below(1'000'000), fiber_spawn); }},
    {"fiber_cancel", "ns/child",
     [] { return peer::best_sample(10'000, 30'000, [] { return fiber_cancel(10'000); }); }},
    {"fiber_parked", "bytes", [] { return fiber_parked(20'000); }},
};

}  // namespace
}  // namespace bench
