#include "shortage.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>

namespace galpi::testing_support {
namespace {

struct Supply {
  bool refuses() noexcept {
    if (!is_short) return false;
    const std::int64_t before = left--;
    return before == 0 || (before < 0 && lasts);
  }

  std::atomic<bool> is_short{false};
  std::atomic<bool> lasts{false};
  std::atomic<std::int64_t> left{0};
};

constinit std::array<Supply, 3> supplies;
constinit std::atomic<std::int64_t> live{0};

Supply& supply_of(Resource resource) { return supplies[static_cast<std::size_t>(resource)]; }

void* try_allocate(std::size_t size, std::align_val_t alignment = {}) noexcept {
  if (supply_of(Resource::memory).refuses()) return nullptr;
  ++live;
  if (alignment == std::align_val_t{}) return std::malloc(size);
  return std::aligned_alloc(static_cast<std::size_t>(alignment), size);
}

void* allocate(std::size_t size, std::align_val_t alignment = {}) {
  if (void* block = try_allocate(size, alignment)) return block;
  throw std::bad_alloc();
}

void release(void* block) noexcept {
  if (block) --live;
  std::free(block);
}

}  // namespace

Shortage::Shortage(Resource resource, std::int64_t granted, bool lasts) noexcept
    : resource_(resource) {
  Supply& supply = supply_of(resource);
  supply.left = granted;
  supply.lasts = lasts;
  supply.is_short = true;
}

Shortage::~Shortage() { supply_of(resource_).is_short = false; }

bool Shortage::has_struck() const noexcept { return supply_of(resource_).left < 0; }

std::int64_t live_allocations() noexcept { return live; }

}  // namespace galpi::testing_support

namespace support = galpi::testing_support;

// The sanitizers define each form for itself, so none can be left to call another.
void* operator new(std::size_t size) { return support::allocate(size); }
void* operator new(std::size_t size, std::align_val_t to) { return support::allocate(size, to); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  return support::try_allocate(size);
}
void* operator new[](std::size_t size) { return support::allocate(size); }
void* operator new[](std::size_t size, const std::nothrow_t&) noexcept {
  return support::try_allocate(size);
}
void operator delete(void* block) noexcept { support::release(block); }
void operator delete(void* block, std::size_t) noexcept { support::release(block); }
void operator delete(void* block, std::align_val_t) noexcept { support::release(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept {
  support::release(block);
}
void operator delete[](void* block) noexcept { support::release(block); }
void operator delete[](void* block, std::size_t) noexcept { support::release(block); }

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

// With this symbol present, galpi bypasses its free lists.

[[gnu::weak]] void __asan_init() {}

[[gnu::weak]] decltype(pthread_create) __interceptor_pthread_create;

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                   void* argument) noexcept {
  if (support::supply_of(support::Resource::threads).refuses()) return EAGAIN;
  auto* create = &__interceptor_pthread_create;  // A sanitizer's, if there is one.
  if (!create) create = reinterpret_cast<decltype(create)>(dlsym(RTLD_NEXT, "pthread_create"));
  return create(thread, attributes, body, argument);
}

decltype(mmap) __real_mmap;

void* __wrap_mmap(void* address, std::size_t size, int access, int flags, int file, off_t offset) {
  if (support::supply_of(support::Resource::mappings).refuses()) return MAP_FAILED;
  return __real_mmap(address, size, access, flags, file, offset);
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
