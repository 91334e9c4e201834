// Stackful C++: Boost.Fiber, Boost.Context, Boost.Coroutine2 and ucontext. See ../WORKLOADS.md.

#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/coroutine2/coroutine.hpp>
#include <boost/fiber/all.hpp>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "measure.hpp"

namespace {

using namespace peer;

// ---- Fiber set-up ----

namespace context = boost::context;
namespace fibers = boost::fibers;

constexpr std::size_t stack_size = 32 * 1024;

// Recycled stacks without guard pages, which is the fast way to use Boost.Fiber. Boost's own
// pooled_fixedsize_stack is not thread-safe, hence a list per thread.
class RecycledStack {
 public:
  [[gnu::noinline]] context::stack_context allocate() {
    if (spare.empty()) return context::fixedsize_stack(stack_size).allocate();
    const context::stack_context stack = spare.back();
    spare.pop_back();
    return stack;
  }

  [[gnu::noinline]] void deallocate(context::stack_context& stack) noexcept {
    spare.push_back(stack);
  }

 private:
  static inline thread_local std::vector<context::stack_context> spare;
};

fibers::fiber launch(fibers::launch policy, auto body) {
  return fibers::fiber(policy, std::allocator_arg, RecycledStack(), std::move(body));
}

// Runs body(0) ... body(Count - 1) concurrently and sums their results.
template <Long Count>
Long sum_all(auto body) {
  std::array<Long, Count> results;
  std::array<fibers::fiber, Count> children;
  for (Long i = 0; i < Count; ++i)
    children[i] = launch(fibers::launch::post, [&, i] { results[i] = body(i); });
  for (auto& child : children) child.join();
  return std::reduce(results.begin(), results.end());
}

// The second thread steals work until the process ends.
void use_threads(int threads) {
  if (threads == 1) return;
  std::thread([] {
    fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(2);
    boost::this_fiber::sleep_for(std::chrono::hours(1));
  }).detach();
  fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(2);
}

// ---- Workloads ----

[[gnu::noinline]] Long step(Long i) {
  if (i < 0) boost::this_fiber::yield();
  return i;
}

Long call(Long count) {
  // Read through a volatile, so that the compiler cannot see which function is called.
  Long (*volatile opaque_step)(Long) = step;
  Long sum = 0;
  for (Long i = 0; i < count; ++i) sum += opaque_step(i);
  return sum;
}

Long generator(Long count) {
  boost::coroutines2::coroutine<Long>::pull_type items([=](auto& emit) {
    for (Long i = 0; i < count; ++i) emit(i);
  });
  Long sum = 0;
  for (Long item : items) sum += item;
  return sum;
}

Long yield(Long count) {
  return sum_all<2>([=](Long) {
    Long done = 0;
    for (; done < count / 2; ++done) boost::this_fiber::yield();
    return done;
  });
}

// Each child runs at once: queueing a million would need a million stacks.
Long spawn(Long count) {
  Long sum = 0, finished = 0;
  for (Long i = 0; i < count; ++i) {
    launch(fibers::launch::dispatch, [&, i] {
      sum += i;
      ++finished;
    }).detach();
  }
  while (finished < count) boost::this_fiber::yield();
  return sum;
}

// Children are detached, because a joinable fiber keeps its stack until it is joined.
Long skynet(Long first, Long size) {
  if (size == 1) return first;
  fibers::buffered_channel<Long> results(16);
  for (Long i = 0; i < 10; ++i) {
    launch(fibers::launch::dispatch, [&, i] {
      results.push(skynet(first + i * (size / 10), size / 10));
    }).detach();
  }
  Long sum = 0;
  for (Long i = 0; i < 10; ++i) sum += results.value_pop();
  return sum;
}

Long pingpong(Long count) {
  fibers::unbuffered_channel<Long> ping, pong;
  return sum_all<2>([&](Long side) {
    Long sum = 0;
    for (Long i = 0; i < count; ++i) {
      if (side == 0) {
        ping.push(i);
        sum += pong.value_pop();
      } else {
        pong.push(ping.value_pop());
      }
    }
    return sum;
  });
}

Long pipeline(Long count) {
  fibers::buffered_channel<Long> channel(64);
  const Long half = count / 2;
  return sum_all<4>([&](Long role) {
    Long sum = 0;
    for (Long i = 0; i < half; ++i) {
      if (role < 2) {
        channel.push(role * half + i);
      } else {
        sum += channel.value_pop();
      }
    }
    return sum;
  });
}

Long mutex(Long count) {
  fibers::mutex lock;
  Long counter = 0;
  sum_all<100>([&](Long) {
    for (Long i = 0; i < count / 100; ++i) {
      const std::lock_guard guard(lock);
      ++counter;
    }
    return 0;
  });
  return counter;
}

struct Cleanup {
  ~Cleanup() { ++count; }

  Long& count;
};

template <int Depth>
[[gnu::noinline]] void park(context::fiber& parent, Long& cleanups) {
  const Cleanup cleanup{cleanups};
  if constexpr (Depth > 1) {
    park<Depth - 1>(parent, cleanups);
  } else {
    parent = std::move(parent).resume();
  }
}

// Boost.Fiber cannot cancel. Destroying a Boost.Context fiber unwinds it with one exception.
Sample cancel(Long count) {
  Long cleanups = 0;
  std::vector<context::fiber> children;
  for (Long i = 0; i < count; ++i) {
    context::fiber child(std::allocator_arg, RecycledStack(), [&](context::fiber&& parent) {
      park<3>(parent, cleanups);
      return std::move(parent);
    });
    children.push_back(std::move(child).resume());
  }
  return timed([&] {
    children.clear();
    return cleanups;
  });
}

// A guarded stack takes two mappings, so vm.max_map_count bounds the count.
double parked(Long count) {
  Long waiting = 0;
  const double before = resident_bytes();
  for (Long i = 0; i < count; ++i) {
    fibers::fiber(std::allocator_arg, fibers::protected_fixedsize_stack(), [&] {
      ++waiting;
      boost::this_fiber::sleep_for(std::chrono::hours(1));
    }).detach();
  }
  while (waiting < count) boost::this_fiber::yield();
  return (resident_bytes() - before) / double(count);
}

Long fiber_switch(Long count) {
  Long switches = 0;
  context::fiber other([&](context::fiber&& parent) -> context::fiber {
    for (;;) {
      ++switches;
      parent = std::move(parent).resume();
    }
  });
  while (switches < count) {
    ++switches;
    other = std::move(other).resume();
  }
  return switches;
}

Long ucontext_switch(Long count) {
  static ucontext_t parent, other;
  static Long switches;
  std::vector<char> stack(stack_size);
  switches = 0;
  getcontext(&other);
  other.uc_stack.ss_sp = stack.data();
  other.uc_stack.ss_size = stack.size();
  void (*const bounce)() = [] {
    for (;;) {
      ++switches;
      swapcontext(&other, &parent);
    }
  };
  makecontext(&other, bounce, 0);
  while (switches < count) {
    ++switches;
    swapcontext(&parent, &other);
  }
  return switches;
}

double measure(int threads, Long (*workload)(Long), Long count, Long checksum) {
  use_threads(threads);
  return best(count, checksum, [=] { return workload(count); });
}

double measure_skynet(int threads) {
  use_threads(threads);
  return best(1'111'111, sum_below(1'000'000), [] { return skynet(0, 1'000'000); });
}

double measure_cancel(Long count) {
  return best_sample(count, 3 * count, [=] { return cancel(count); });
}

constexpr Workload workloads[] = {
    {"call", "ns/call", [] { return measure(1, call, 10'000'000, sum_below(10'000'000)); }},
    {"generator", "ns/item",
     [] { return measure(1, generator, 10'000'000, sum_below(10'000'000)); }},
    {"yield", "ns/yield", [] { return measure(1, yield, 2'000'000, 2'000'000); }},
    {"spawn", "ns/child", [] { return measure(1, spawn, 1'000'000, sum_below(1'000'000)); }},
    {"skynet_1t", "ns/task", [] { return measure_skynet(1); }},
    {"skynet_2t", "ns/task", [] { return measure_skynet(2); }},
    {"pingpong_1t", "ns/trip", [] { return measure(1, pingpong, 200'000, sum_below(200'000)); }},
    {"pingpong_2t", "ns/trip", [] { return measure(2, pingpong, 200'000, sum_below(200'000)); }},
    {"pipeline", "ns/item", [] { return measure(2, pipeline, 1'000'000, sum_below(1'000'000)); }},
    {"mutex", "ns/lock", [] { return measure(2, mutex, 1'000'000, 1'000'000); }},
    {"cancel", "ns/child", [] { return measure_cancel(10'000); }},
    {"parked", "bytes", [] { return parked(30'000); }},
    {"fiber_switch", "ns/switch", [] { return measure(1, fiber_switch, 10'000'000, 10'000'000); }},
    {"ucontext_switch", "ns/switch",
     [] { return measure(1, ucontext_switch, 1'000'000, 1'000'000); }},
};

}  // namespace

int main(int argc, char** argv) { return run_workloads(workloads, argc, argv); }
