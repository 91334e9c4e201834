#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <string>
#include <thread>

#include <galpi/dispatch/thread_pool.hpp>

#ifdef __linux__
#include <sched.h>
#endif

namespace galpi {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

double cores_in_affinity_mask() {
#ifdef __linux__
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
#endif
  return std::thread::hardware_concurrency();
}

// No quota is "max" in version 2 of cgroups, and -1 in version 1.
double cores_in_quota(std::istream& quota_source, std::istream& period_source) {
  double quota = 0;
  double period = 0;
  if (!(quota_source >> quota) || !(period_source >> period)) return unlimited;
  return quota > 0 && period > 0 ? std::ceil(quota / period) : unlimited;
}

double cores_in_cgroups() {
  std::ifstream quota("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  std::ifstream period("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  double cores = cores_in_quota(quota, period);

  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::string group = line.substr(3);; group.erase(group.rfind('/'))) {
      std::ifstream limit("/sys/fs/cgroup" + group + "/cpu.max");
      cores = std::min(cores, cores_in_quota(limit, limit));
      if (group.empty()) break;
    }
  }
  return cores;
}

}  // namespace

std::size_t available_cores() {
  return static_cast<std::size_t>(
      std::max(1.0, std::min(cores_in_affinity_mask(), cores_in_cgroups())));
}

}  // namespace galpi
