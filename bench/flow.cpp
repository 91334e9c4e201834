#include <ranges>

#include "workload.hpp"

namespace bench {
namespace {

using namespace galpi;

constexpr auto mix = [](Long value) { return value ^ (value >> 3); };
constexpr auto is_even = [](Long value) { return (value & 1) == 0; };

auto counting(Long count) {
  return flow<Long>([count](FlowCollector<Long>& out) -> Task<> {
    for (Long i = 0; i < count; ++i) co_await out.emit(i);
  });
}

Task<Long> sum_of(AnyFlow auto source) {
  return source | flows::map(mix) | flows::filter(is_even) | flows::fold(Long{0}, std::plus());
}

Task<Long> from_range(Long count) { return sum_of(as_flow(std::views::iota(Long{0}, count))); }

Task<Long> from_builder(Long count) { return sum_of(counting(count)); }

Task<Long> erased(Long count) {
  return sum_of(Flow<Long>(as_flow(std::views::iota(Long{0}, count))));
}

Task<Long> all_erased(Long count) {
  const Flow<Long> source = as_flow(std::views::iota(Long{0}, count));
  const Flow<Long> mixed = source | flows::map(mix);
  const Flow<Long> even = mixed | flows::filter(is_even);
  return even | flows::fold(Long{0}, std::plus());
}

constexpr Long items = 10'000'000;
constexpr Long checksum = 25'258'465'682'624;

const Register registered{
    {"flow", "ns/item", [] { return on_one_thread(items, checksum, from_range); }},
    {"flow_builder", "ns/item", [] { return on_one_thread(items, checksum, from_builder); }},
    {"flow_erased", "ns/item", [] { return on_one_thread(items, checksum, erased); }},
    {"flow_all_erased", "ns/item", [] { return on_one_thread(items, checksum, all_erased); }},
};

}  // namespace
}  // namespace bench
