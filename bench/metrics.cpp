// What other workloads cost once metrics have been asked for. Each has a process of its own.

#include <algorithm>
#include <string_view>

#include "workload.hpp"

namespace bench {
namespace {

double with_metrics(std::string_view name) {
  static_cast<void>(galpi::runtime_metrics());
  return std::ranges::find(workloads(), name, &peer::Workload::name)->measure();
}

const Register metered_workloads{
    {"yield_metered", "ns/yield", [] { return with_metrics("yield"); }},
    {"spawn_metered", "ns/child", [] { return with_metrics("spawn"); }},
    {"pingpong_metered", "ns/trip", [] { return with_metrics("pingpong_1t"); }},
    {"skynet_metered", "ns/task", [] { return with_metrics("skynet_1t"); }},
};

}  // namespace
}  // namespace bench
