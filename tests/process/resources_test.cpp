// The cores and the memory that galpi takes.

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <locale>
#include <map>
#include <set>

#include <galpi/core/pooled.hpp>
#include <galpi/runtime/runtime.hpp>

#include "support/runtime_test.hpp"

namespace {

using Files = std::map<std::string, std::string>;

const Files* cgroup_files = nullptr;

}  // namespace

// What std::ifstream opens files with.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" FILE* fopen64(const char* path, const char* mode) {
  if (!cgroup_files) return std::fopen(path, mode);
  const auto found = cgroup_files->find(path);
  if (found == cgroup_files->end()) return nullptr;
  const int file = memfd_create("cgroup", 0);
  if (pwrite(file, found->second.data(), found->second.size(), 0) < 0) return nullptr;
  return fdopen(file, mode);
}

namespace galpi {
namespace {

std::size_t cores_of_this_thread() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  return static_cast<std::size_t>(CPU_COUNT(&mask));
}

void pin_this_thread() {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
}

std::size_t cores_with(const Files& files) {
  cgroup_files = &files;
  const std::size_t cores = available_cores();
  cgroup_files = nullptr;
  return cores;
}

TEST(AvailableCores, FollowTheAffinityOfTheProcess) {
  cpu_set_t before;
  sched_getaffinity(0, sizeof before, &before);
  pin_this_thread();
  EXPECT_EQ(available_cores(), 1U);
  sched_setaffinity(0, sizeof before, &before);
}

TEST(AvailableCores, AndTheStandardDispatchersIgnoreAPinnedFirstCaller) {
  shutdown();
  const std::size_t of_process = cores_of_this_thread();
  std::thread([&] {
    pin_this_thread();
    EXPECT_EQ(cores_with({}), of_process);
    EXPECT_EQ(run_blocking(dispatchers::cpu(), cores_of_this_thread), of_process);
    EXPECT_EQ(run_blocking(dispatchers::io(), cores_of_this_thread), of_process);
    EXPECT_EQ(run_blocking(ThreadPool(1).dispatcher(), cores_of_this_thread), 1U);
  }).join();
}

TEST(AvailableCores, FollowTheQuotaOfEachEnclosingCgroupInAnyLocale) {
  struct SpacesBetweenThousands : std::numpunct<char> {
    [[nodiscard]] char do_thousands_sep() const override { return ' '; }
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global({std::locale(), new SpacesBetweenThousands});
  const std::string root = "/sys/fs/cgroup";
  for (const std::string group : {"", "/a", "/a/b:c"}) {
    const auto version_2 = [&](const std::string& quota) {
      return cores_with(
          {{"/proc/self/cgroup", "0::/a/b:c\n"}, {root + group + "/cpu.max", quota + " 100000\n"}});
    };
    const auto version_1 = [&](const std::string& controller, const std::string& quota) {
      const std::string folder = (root + controller).append(group);
      return cores_with({{"/proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/a/b:c\n0::/\n"},
                         {folder + "/cpu.cfs_quota_us", quota + '\n'},
                         {folder + "/cpu.cfs_period_us", "100000\n"}});
    };
    EXPECT_EQ(version_2("50000"), 1U) << group;
    EXPECT_EQ(version_2("max"), cores_of_this_thread()) << group;
    EXPECT_EQ(version_1("/cpu", "100000"), 1U) << group;
    EXPECT_EQ(version_1("/cpu,cpuacct", "100000"), 1U) << group;
    EXPECT_EQ(version_1("/cpu", "-1"), cores_of_this_thread()) << group;
  }
  std::locale::global(before);
}

TEST(BlockPool, AFewSurvivorsKeepOnlyTheirOwnPages) {
  constexpr std::size_t size = 176;
  constexpr std::size_t blocks_per_survivor = 1000;
  const auto page_size = static_cast<std::uintptr_t>(getpagesize());
  std::vector<std::byte*> blocks(200 * blocks_per_survivor);
  std::set<std::byte*> pages;
  for (std::byte*& block : blocks) {
    block = static_cast<std::byte*>(detail::pool_allocate(size));
    std::fill_n(block, size, std::byte{7});
    pages.insert(block - reinterpret_cast<std::uintptr_t>(block) % page_size);
  }
  // AddressSanitizer's heap is used instead, and has its own ways.
  const bool is_pooled = detail::pool_reserved_bytes() != 0;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    if (index % blocks_per_survivor != 0) detail::pool_free(blocks[index], size);
  }
  const auto is_resident = [](std::byte* page) {
    unsigned char state = 0;
    return mincore(page, 1, &state) == 0 && (state & 1U) != 0;
  };
  // Each has at most two pages, and the first page of its slab.
  block_until(
      [&] { return !is_pooled || std::ranges::count_if(pages, is_resident) <= 3 * 200 + 20; });

  // The pages that went are used again, and no block is handed out twice.
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    if (index % blocks_per_survivor == 0) continue;
    blocks[index] = static_cast<std::byte*>(detail::pool_allocate(size));
    std::fill_n(blocks[index], size, std::byte{7});
  }
  EXPECT_EQ(std::set(blocks.begin(), blocks.end()).size(), blocks.size());
  for (std::byte* block : blocks) {
    ASSERT_EQ(std::count(block, block + size, std::byte{7}), size);
    detail::pool_free(block, size);
  }
  shutdown();
  EXPECT_EQ(detail::pool_reserved_bytes(), 0U);
}

}  // namespace
}  // namespace galpi
