#include "stack_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <charconv>

namespace galpi::detail {
namespace {

// Not with a stream, whose numbers go by the global locale.
std::size_t read_mapping_limit() noexcept {
  std::size_t limit = 65'530;  // The kernel's default.
  const int file = open("/proc/sys/vm/max_map_count", O_RDONLY | O_CLOEXEC);
  if (file < 0) return limit;
  std::array<char, 24> text{};
  const ssize_t length = read(file, text.data(), text.size());
  close(file);
  if (length > 0) std::from_chars(text.data(), text.data() + length, limit);
  return limit;
}

}  // namespace

Pages map_stack_memory(std::size_t size) noexcept {
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return {};
  madvise(memory, size, MADV_NOHUGEPAGE);  // Or one touch could commit 2 MiB.
  return {static_cast<std::byte*>(memory), size};
}

void unmap_stack_memory(Pages memory) noexcept { munmap(memory.data(), memory.size()); }

void discard_stack_memory(Pages memory) noexcept {
  madvise(memory.data(), memory.size(), MADV_DONTNEED);
}

bool protect_guard(Pages guard) noexcept {
  return mprotect(guard.data(), guard.size(), PROT_NONE) == 0;
}

bool mark_guard(Pages guard) noexcept {
  constexpr int guard_install = 102;  // MADV_GUARD_INSTALL, which older headers lack.
  return madvise(guard.data(), guard.size(), guard_install) == 0;
}

// Any difference in a mapping's flags will do, and this one is only a hint for swapping.
void set_has_marked_guards(Pages memory, bool has_them) noexcept {
  madvise(memory.data(), memory.size(), has_them ? MADV_RANDOM : MADV_NORMAL);
}

// A static with an initialiser has a lock, which a fork() could leave held.
std::size_t mapping_limit() noexcept {
  static constinit std::atomic<std::size_t> limit{0};
  if (limit.load() == 0) limit.store(read_mapping_limit());
  return limit.load();
}

std::string describe_memory_limits() {
  rlimit space{};
  getrlimit(RLIMIT_AS, &space);
  return "RLIMIT_AS (" +
         (space.rlim_cur == RLIM_INFINITY ? "unlimited" : std::to_string(space.rlim_cur)) +
         "), vm.max_map_count (" + std::to_string(mapping_limit()) + ") and vm.overcommit_memory";
}

}  // namespace galpi::detail
