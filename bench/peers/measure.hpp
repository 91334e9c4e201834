// How the C++ peers measure and report. See ../WORKLOADS.md.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <span>
#include <string_view>
#include <vector>

namespace peer {

using Long = std::int64_t;
using Clock = std::chrono::steady_clock;

struct Sample {
  Long checksum;
  Clock::duration elapsed;
};

struct Workload {
  const char* name;
  const char* unit;
  double (*measure)();
};

constexpr Long sum_below(Long n) { return n * (n - 1) / 2; }

inline void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::_Exit(1);
}

Sample timed(auto body) {
  const auto start = Clock::now();
  const Long checksum = body();
  return {checksum, Clock::now() - start};
}

// Nanoseconds per operation: the best of five samples, after one warm-up.
double best_sample(Long operations, Long checksum, auto take_sample) {
  auto best = Clock::duration::max();
  for (int round = 0; round <= 5; ++round) {
    alarm(30);
    const Sample sample = take_sample();
    require(sample.checksum == checksum, "checksum");
    if (round > 0) best = std::min(best, sample.elapsed);
  }
  return std::chrono::duration<double, std::nano>(best).count() / double(operations);
}

double best(Long operations, Long checksum, auto body) {
  return best_sample(operations, checksum, [&] { return timed(body); });
}

inline double resident_bytes() {
  Long total_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return double(resident_pages * sysconf(_SC_PAGESIZE));
}

inline bool run_in_new_process(const Workload& workload) {
  const pid_t child = fork();
  require(child >= 0, "fork");
  if (child == 0) {
    alarm(120);  // A stalled workload fails instead of holding up the others.
    std::printf("%s %.2f %s\n", workload.name, workload.measure(), workload.unit);
    std::fflush(stdout);
    std::_Exit(0);
  }
  int status = 0;
  if (waitpid(child, &status, 0) == child && status == 0) return true;
  std::fprintf(stderr, "%s failed\n", workload.name);
  return false;
}

// The whole of main(): runs the workloads that the arguments name, or all.
inline int run_workloads(std::span<const Workload> workloads, int argc, char** argv) {
  const std::vector<std::string_view> names(argv + 1, argv + argc);
  bool ok = true;
  for (const Workload& workload : workloads) {
    if (names.empty() || std::ranges::count(names, std::string_view(workload.name)) > 0) {
      ok &= run_in_new_process(workload);
    }
  }
  return ok ? 0 : 1;
}

}  // namespace peer
