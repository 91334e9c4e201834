// Mapping and guarding stacks.

#include "stack_slab.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>

#include <galpi/fiber/stack.hpp>

namespace galpi::detail {
namespace {

// Wider than a page, so that a frame with a large buffer does not step over it. It takes no memory.
constexpr std::size_t guard_size = std::size_t{64} << 10;

constexpr std::size_t stack_bytes_per_slab = std::size_t{8} << 20;
constexpr std::size_t most_stacks_per_slab = 32;

// MADV_GUARD_INSTALL, which Linux has from 6.13 on and older headers lack.
constexpr int guard_install = 102;

std::size_t max_map_count() {
  static const std::size_t limit = [] {
    std::size_t count = 65'530;  // The kernel's default.
    std::ifstream("/proc/sys/vm/max_map_count") >> count;
    return count;
  }();
  return limit;
}

// A guard made by mprotect costs two mappings. A quarter of them is left to the rest of the
// process, whose malloc would otherwise fail along with the stacks.
std::size_t most_protected_guards() { return max_map_count() / 8 * 3; }

std::atomic<std::size_t> protected_guards{0};

[[noreturn]] void throw_out_of_mappings() {
  throw OutOfStacks(
      "no room for another stack: without MADV_GUARD_INSTALL each takes two mappings, and "
      "vm.max_map_count is " +
      std::to_string(max_map_count()) + ". Raise that, or run fewer fibers at a time");
}

[[noreturn]] void throw_cannot_map(std::size_t length, int error) {
  rlimit space{};
  getrlimit(RLIMIT_AS, &space);
  throw OutOfStacks(
      "no room for another stack: mapping " + std::to_string(length) + " bytes failed (" +
      std::generic_category().message(error) + "). The limits are RLIMIT_AS (" +
      (space.rlim_cur == RLIM_INFINITY ? "unlimited" : std::to_string(space.rlim_cur)) +
      "), vm.max_map_count (" + std::to_string(max_map_count()) +
      ") and vm.overcommit_memory. Raise them, or use fewer or smaller stacks");
}

}  // namespace

StackSlab::StackSlab(std::size_t stack_size)
    : stack_size_(stack_size),
      count_(std::clamp<std::size_t>(stack_bytes_per_slab / stack_size, 1, most_stacks_per_slab)) {
  free_.reserve(count_);
  void* const memory = mmap(nullptr, length(), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) throw_cannot_map(length(), errno);
  start_ = static_cast<std::byte*>(memory);
  madvise(start_, length(), MADV_NOHUGEPAGE);  // Or one touch could commit 2 MiB.
  try {
    for (std::size_t offset = 0; offset < length(); offset += guard_size + stack_size_) {
      guard(start_ + offset);
      put(start_ + offset + guard_size);
    }
  } catch (...) {
    unmap();
    throw;
  }
}

StackSlab::~StackSlab() { unmap(); }

std::byte* StackSlab::take() noexcept {
  std::byte* const bottom = free_.back();
  free_.pop_back();
  return bottom;
}

std::size_t StackSlab::length() const noexcept { return count_ * (guard_size + stack_size_); }

void StackSlab::guard(std::byte* start) {
  if (protected_guards_ == 0 && madvise(start, guard_size, guard_install) == 0) return;
  ++protected_guards_;
  if (++protected_guards > most_protected_guards() || mprotect(start, guard_size, PROT_NONE) != 0) {
    throw_out_of_mappings();
  }
}

void StackSlab::unmap() noexcept {
  munmap(start_, length());
  protected_guards -= protected_guards_;
}

}  // namespace galpi::detail
