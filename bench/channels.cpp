// The workloads of channels and locks.

#include <span>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

using namespace galpi;
using peer::sum_below;

Task<Long> pingpong(Long count) {
  const Channel<Long> ping;
  const Channel<Long> pong;
  co_return co_await coroutine_scope([&](Scope& scope) -> Task<Long> {
    scope.launch([&]() -> Task<> {
      for (Long i = 0; i < count; ++i) {
        const Long value = co_await ping.receive();
        co_await pong.send(value);
      }
    });
    Long sum = 0;
    for (Long i = 0; i < count; ++i) {
      co_await ping.send(i);
      sum += co_await pong.receive();
    }
    co_return sum;
  });
}

Task<> send_range(SendChannel<Long> channel, Long first, Long count) {
  for (Long i = 0; i < count; ++i) co_await channel.send(first + i);
}

Task<Long> sum_received(ReceiveChannel<Long> channel, Long count) {
  Long sum = 0;
  for (Long i = 0; i < count; ++i) sum += co_await channel.receive();
  co_return sum;
}

Task<Long> pipeline(Long count) {
  const Channel<Long> channel(64);
  const Long half = count / 2;
  co_return co_await coroutine_scope([&](Scope& scope) {
    scope.launch(send_range(channel, 0, half));
    scope.launch(send_range(channel, half, half));
    return sum_all<2>([&](Long /*index*/) { return sum_received(channel, half); });
  });
}

Task<Long> stream(Long count) {
  const Channel<Long> channel(unlimited);
  co_return co_await coroutine_scope([&](Scope& scope) {
    scope.launch(send_range(channel, 0, count));
    return sum_received(channel, count);
  });
}

Task<Long> mutex(Long count) {
  Mutex lock;
  Long counter = 0;
  co_await coroutine_scope([&](Scope& scope) {
    for (int each = 0; each < 100; ++each) {
      scope.launch([&]() -> Task<> {
        for (Long i = 0; i < count / 100; ++i) {
          const Permit guard = co_await lock.lock();
          ++counter;
        }
      });
    }
  });
  co_return counter;
}

// Cancels 1,000 of a channel's waiting receivers, from the middle of the queue.
double withdraw(std::size_t waiting) {
  constexpr std::size_t count = 1'000;
  const Channel<Long> channel;
  const auto sample = [&](Scope& scope) -> Task<peer::Sample> {
    std::vector<Job> receivers(waiting);
    for (Job& receiver : receivers) receiver = scope.launch(channel.receive());
    co_await yield();
    Long cancelled = 0;
    const auto start = peer::Clock::now();
    for (const Job& job : std::span(receivers).subspan((waiting - count) / 2, count)) {
      cancelled += job.cancel() ? 1 : 0;
    }
    const auto time = peer::Clock::now() - start;
    scope.job().cancel_children();
    co_return {cancelled, time};
  };
  return peer::best_sample(count, count, [&] { return run_blocking(sample); });
}

const Register registered{
    {"pingpong_1t", "ns/trip", [] { return on_one_thread(200'000, sum_below(200'000), pingpong); }},
    {"pingpong_2t", "ns/trip",
     [] { return on_two_threads(200'000, sum_below(200'000), pingpong); }},
    {"pipeline", "ns/item",
     [] { return on_two_threads(1'000'000, sum_below(1'000'000), pipeline); }},
    {"stream", "ns/item", [] { return on_two_threads(5'000'000, sum_below(5'000'000), stream); }},
    {"mutex", "ns/lock", [] { return on_two_threads(1'000'000, 1'000'000, mutex); }},
    {"withdraw", "ns/cancel", [] { return withdraw(2'000); }},
    {"withdraw_50x", "ns/cancel", [] { return withdraw(100'000); }},
};

}  // namespace
}  // namespace bench
