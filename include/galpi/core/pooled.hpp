#pragma once

#include <cstddef>
#include <new>

#include <galpi/core/detail/thread_state.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

// Out of line, so that no caller keeps a thread-local address across a change of thread.
[[nodiscard]] GALPI_API GALPI_RETURNS_NONNULL void* allocate_block(std::size_t size_class);
GALPI_API void free_block(void* block, std::size_t size_class) noexcept;

[[nodiscard]] GALPI_ALWAYS_INLINE inline void* pool_allocate(std::size_t size) {
  if (size > largest_block) return ::operator new(size);
  ThreadState* const thread = thread_state_at_hand();
  if (thread && thread->blocks.lists[size_class_of(size)].head) [[likely]] {
    return thread->blocks.lists[size_class_of(size)].pop();
  }
  return allocate_block(size_class_of(size));
}

GALPI_ALWAYS_INLINE inline void pool_free(void* block, std::size_t size) noexcept {
  if (size > largest_block) return ::operator delete(block);
  ThreadState* const thread = thread_state_at_hand();
  if (thread && thread->blocks.lists[size_class_of(size)].room != 0) [[likely]] {
    return thread->blocks.lists[size_class_of(size)].push(block);
  }
  free_block(block, size_class_of(size));
}

/// The bytes that the pool holds from the system, whether in use or not.
[[nodiscard]] GALPI_API std::size_t pool_reserved_bytes() noexcept;

/// The base of a promise whose frames come from the per-thread free lists.
struct PooledFrame {
  static void* operator new(std::size_t size) { return pool_allocate(size); }
  static void operator delete(void* frame, std::size_t size) noexcept { pool_free(frame, size); }
};

/// The base of any other class that is allocated from them.
struct Pooled {
  static void* operator new(std::size_t size) { return pool_allocate(size); }
  static void operator delete(void* object, std::size_t size) noexcept { pool_free(object, size); }

  static void* operator new(std::size_t size, std::align_val_t alignment) {
    return ::operator new(size, alignment);
  }
  static void operator delete(void* object, std::align_val_t alignment) noexcept {
    ::operator delete(object, alignment);
  }
};

}  // namespace galpi::detail
