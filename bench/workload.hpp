#pragma once

#include <array>
#include <utility>
#include <vector>

#include <galpi/galpi.hpp>

#include "peers/measure.hpp"

// galpi's side of WORKLOADS.md, measured just as the C++ peers are.

namespace bench {

using peer::Long;

inline std::vector<peer::Workload>& workloads() {
  static std::vector<peer::Workload> all;
  return all;
}

/// A static object that adds a file's workloads to the program.
struct Register {
  Register(std::initializer_list<peer::Workload> more) {
    workloads().insert(workloads().end(), more);
  }
};

/// Nanoseconds per operation of `body(operations)` on the calling thread's event loop.
double on_one_thread(Long operations, Long checksum, auto body) {
  return peer::best(operations, checksum, [&] { return galpi::run_blocking(body(operations)); });
}

/// The same on a pool of two workers.
double on_two_threads(Long operations, Long checksum, auto body) {
  const galpi::ThreadPool pool(2);
  return peer::best(operations, checksum,
                    [&] { return galpi::run_blocking(pool.dispatcher(), body(operations)); });
}

/// Runs `body(0)` to `body(Count - 1)` as concurrent children, and sums their results.
template <std::size_t Count>
galpi::Task<Long> sum_in(galpi::Scope& scope, auto body) {
  std::array<galpi::Deferred<Long>, Count> children;
  for (std::size_t index = 0; index < Count; ++index) {
    children[index] = scope.async([body, index] { return body(static_cast<Long>(index)); });
  }
  Long sum = 0;
  for (const auto& child : children) sum += co_await child.await();
  co_return sum;
}

template <std::size_t Count>
galpi::Task<Long> sum_all(auto body) {
  return galpi::coroutine_scope([body](galpi::Scope& scope) { return sum_in<Count>(scope, body); });
}

inline galpi::Task<Long> yielder(Long count) {
  Long done = 0;
  for (; done < count; ++done) co_await galpi::yield();
  co_return done;
}

/// Two coroutines yield `count` times between them.
inline galpi::Task<Long> yields(Long count) {
  return sum_all<2>([count](Long /*index*/) { return yielder(count / 2); });
}

}  // namespace bench
