#include "memory.hpp"

#include <cstdint>
#include <new>

#include "system.hpp"

#ifdef GALPI_POSIX
#include <sys/mman.h>
#include <unistd.h>
#endif

#ifdef __ELF__
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_init();
#endif

namespace galpi::detail {

#ifdef GALPI_POSIX

// Mapped, because malloc may keep what is freed.
void* map_aligned(std::size_t size) {
  void* mapped = mmap(nullptr, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  auto* const start = static_cast<std::byte*>(mapped);
  // The highest place that fits touches the previous one, and the kernel merges their mappings.
  const std::size_t above = reinterpret_cast<std::uintptr_t>(start) % size;
  std::byte* const memory = start + size - above;
  munmap(start, size - above);
  if (above != 0) munmap(memory + size, above);
  return memory;
}

void unmap_aligned(void* memory, std::size_t size) noexcept { munmap(memory, size); }

void discard_pages(void* start, std::size_t size) noexcept {
  static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t before = (page - reinterpret_cast<std::uintptr_t>(start) % page) % page;
  if (size < before + page) return;
#ifdef GALPI_LINUX
  constexpr int advice = MADV_DONTNEED;
#else
  constexpr int advice = MADV_FREE;
#endif
  madvise(static_cast<std::byte*>(start) + before, (size - before) / page * page, advice);
}

#else

void* map_aligned(std::size_t size) { return ::operator new(size, std::align_val_t{size}); }

void unmap_aligned(void* memory, std::size_t size) noexcept {
  ::operator delete(memory, std::align_val_t{size});
}

void discard_pages(void* /*start*/, std::size_t /*size*/) noexcept {}

#endif

bool is_heap_checked() noexcept {
#if defined(__ELF__)
  return &__asan_init != nullptr;
#elif defined(__SANITIZE_ADDRESS__)
  return true;
#elif defined(__clang__)
  return __has_feature(address_sanitizer);
#else
  return false;
#endif
}

}  // namespace galpi::detail
