// galpi-bench [WORKLOAD...]: prints a line `NAME VALUE UNIT` for each workload, or for all.

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "workload.hpp"

int main(int argc, char** argv) {
  const auto& workloads = bench::workloads();
  for (const char* name : std::span(argv + 1, argv + argc)) {
    const auto is_named = [&](const peer::Workload& each) {
      return std::string_view(each.name) == name;
    };
    if (std::ranges::any_of(workloads, is_named)) continue;
    std::fprintf(stderr, "galpi-bench: there is no workload \"%s\". There are:", name);
    for (const peer::Workload& workload : workloads) std::fprintf(stderr, " %s", workload.name);
    std::fputc('\n', stderr);
    return 2;
  }
  return peer::run_workloads(workloads, argc, argv);
}
