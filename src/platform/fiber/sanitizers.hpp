#pragma once

#include <cstddef>

#include <galpi/platform/compiler.hpp>

// Weak, so that each is there whenever the program has its sanitizer, even if this library was
// built without it. A hidden one would be null in every shared library.

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom,
                                                  std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom,
                                                   std::size_t* old_size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, std::size_t size);

[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

/// A function whose locals AddressSanitizer neither moves nor checks.
#define GALPI_NO_ASAN [[gnu::no_sanitize_address]]

namespace galpi::detail {

GALPI_ALWAYS_INLINE inline bool has_asan() noexcept {
  return &__sanitizer_start_switch_fiber != nullptr;
}
GALPI_ALWAYS_INLINE inline bool has_tsan() noexcept { return &__tsan_switch_to_fiber != nullptr; }

}  // namespace galpi::detail
