#include <galpi/core/pooled.hpp>

#include <array>
#include <cstdint>
#include <utility>

#include "block_depot.hpp"
#include "platform/memory.hpp"

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {
namespace {

/// A thread's blocks of one size. With no head and no room, as at the start, each call takes the
/// slow path. The spare batch keeps a thread that hovers round a boundary away from the depot.
struct FreeList {
  Block* head = nullptr;
  std::size_t room = 0;
  Block* spare = nullptr;
};

struct ThreadCache {
  std::array<FreeList, size_class_count> lists;
  bool has_ended = false;
};

constinit thread_local ThreadCache cache;

struct CacheReturn {
  ~CacheReturn() {
    cache.has_ended = true;
    for (std::size_t size_class = 0; size_class < size_class_count; ++size_class) {
      const FreeList list = std::exchange(cache.lists[size_class], {});
      const std::size_t full = full_batch_length(size_class);
      if (list.head) give_batch(size_class, list.head, full - list.room);
      if (list.spare) give_batch(size_class, list.spare, full);
    }
  }
};

/// False once the thread's destructors have run.
bool open_cache() noexcept {
  if (cache.has_ended) return false;
  thread_local const CacheReturn at_thread_exit;
  return true;
}

GALPI_NOINLINE void* allocate_slowly(std::size_t size_class) {
  if (is_heap_checked()) return ::operator new(size_class * block_granule);
  FreeList& list = cache.lists[size_class];
  Block* batch = list.spare ? std::exchange(list.spare, nullptr) : take_batch(size_class);
  if (open_cache()) {
    list.head = batch->next;
    list.room = full_batch_length(size_class) - batch->batch_length + 1;
  } else if (batch->next) {
    give_batch(size_class, batch->next, batch->batch_length - 1);
  }
  return batch;
}

GALPI_NOINLINE void free_slowly(void* memory, std::size_t size_class) noexcept {
  if (is_heap_checked()) return ::operator delete(memory);
  auto* const block = ::new (memory) Block{};
  if (!open_cache()) return give_batch(size_class, block, 1);
  FreeList& list = cache.lists[size_class];
  const std::size_t full = full_batch_length(size_class);
  if (list.head) {
    if (list.spare) give_batch(size_class, list.spare, full);
    list.spare = list.head;
    list.spare->batch_length = full;
  }
  list.head = block;
  list.room = full - 1;
}

}  // namespace

GALPI_NOINLINE void* allocate_block(std::size_t size_class) {
  FreeList& list = cache.lists[size_class];
  if (!list.head) [[unlikely]] {
    return allocate_slowly(size_class);
  }
  ++list.room;
  return std::exchange(list.head, list.head->next);
}

GALPI_NOINLINE void free_block(void* block, std::size_t size_class) noexcept {
  FreeList& list = cache.lists[size_class];
  if (list.room == 0) [[unlikely]] {
    return free_slowly(block, size_class);
  }
  --list.room;
  auto* const freed = ::new (block) Block;
  freed->next = std::exchange(list.head, freed);
}

}  // namespace galpi::detail
