#pragma once

#include <cstddef>

// Weak, so that each is there whenever the program has its sanitizer, even if this library was
// built without it.

// NOLINTBEGIN(readability-identifier-naming)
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
// NOLINTEND(readability-identifier-naming)

namespace galpi::detail {

[[gnu::always_inline]] inline bool has_asan() noexcept {
  return &__sanitizer_start_switch_fiber != nullptr;
}
[[gnu::always_inline]] inline bool has_tsan() noexcept {
  return &__tsan_switch_to_fiber != nullptr;
}

}  // namespace galpi::detail
