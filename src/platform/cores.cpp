#include "cores.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <locale>
#include <string>
#include <thread>

#include "system.hpp"

#ifdef GALPI_LINUX
#include <sched.h>
#include <unistd.h>
#endif

namespace galpi::detail {

#ifdef GALPI_LINUX

namespace {

constexpr double no_quota = std::numeric_limits<double>::infinity();

double cores_in_affinity_mask() {
  cpu_set_t mask;
  if (sched_getaffinity(getpid(), sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
  return std::thread::hardware_concurrency();
}

std::ifstream open_numbers(const std::string& path) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  return file;
}

// No quota is "max" in version 2 of cgroups, and -1 in version 1.
double cores_in_quota(std::istream& quota_source, std::istream& period_source) {
  double quota = 0;
  double period = 0;
  if (!(quota_source >> quota) || !(period_source >> period)) return no_quota;
  return quota > 0 && period > 0 ? std::ceil(quota / period) : no_quota;
}

double cores_in_version_1(const std::string& folder) {
  std::ifstream quota = open_numbers(folder + "/cpu.cfs_quota_us");
  std::ifstream period = open_numbers(folder + "/cpu.cfs_period_us");
  return cores_in_quota(quota, period);
}

/// `controllers` is empty for version 2.
double cores_in_group(const std::string& controllers, const std::string& group) {
  const std::string root = "/sys/fs/cgroup";
  if (controllers.empty()) {
    std::ifstream limit = open_numbers(root + group + "/cpu.max");
    return cores_in_quota(limit, limit);
  }
  if ((',' + controllers + ',').find(",cpu,") == std::string::npos) return no_quota;
  return std::min(cores_in_version_1(root + "/cpu" + group),
                  cores_in_version_1(root + '/' + controllers + group));
}

// Each line is ID:CONTROLLERS:PATH. A container may see its own group as the root.
double cores_in_cgroups() {
  double cores = no_quota;
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(memberships, id, ':') &&
                                           std::getline(memberships, controllers, ':') &&
                                           std::getline(memberships, group);) {
    for (; group.starts_with('/'); group.erase(group.rfind('/'))) {
      cores = std::min(cores, cores_in_group(controllers, group));
    }
    cores = std::min(cores, cores_in_group(controllers, ""));
  }
  return cores;
}

}  // namespace

std::size_t cores_of_process() {
  return static_cast<std::size_t>(
      std::max(1.0, std::min(cores_in_affinity_mask(), cores_in_cgroups())));
}

void use_cores_of_process() noexcept {
  cpu_set_t own;
  cpu_set_t wanted;
  // A seccomp filter may forbid setting it, so that is done only if it matters.
  if (sched_getaffinity(0, sizeof own, &own) == 0 &&
      sched_getaffinity(getpid(), sizeof wanted, &wanted) == 0 && !CPU_EQUAL(&own, &wanted)) {
    sched_setaffinity(0, sizeof wanted, &wanted);
  }
}

#else

std::size_t cores_of_process() { return std::max(1U, std::thread::hardware_concurrency()); }

void use_cores_of_process() noexcept {}

#endif

}  // namespace galpi::detail
