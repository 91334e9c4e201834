// The workloads of calls and generators. The peer "lowered" is this file through `galpi lower`.

#include "workload.hpp"

namespace bench {
namespace {

using namespace galpi;
using peer::sum_below;

[[gnu::noinline]] Task<Long> step(Long i) {
  if (i < 0) co_await yield();
  co_return i;
}

Task<Long> call(Long count) {
  Long sum = 0;
  for (Long i = 0; i < count; ++i) sum += co_await step(i);
  co_return sum;
}

[[gnu::noinline]] Generator<Long> range(Long count) {
  for (Long i = 0; i < count; ++i) co_yield i;
}

double generator() {
  constexpr Long count = 10'000'000;
  return peer::best(count, sum_below(count), [] {
    Long sum = 0;
    for (const Long item : range(count)) sum += item;
    return sum;
  });
}

const Register registered{
    {"call", "ns/call", [] { return on_one_thread(10'000'000, sum_below(10'000'000), call); }},
    {"generator", "ns/item", generator},
};

}  // namespace
}  // namespace bench
