#include <galpi/core/pooled.hpp>

#include <utility>

#include <galpi/platform/compiler.hpp>

#include "block_cache.hpp"
#include "platform/memory.hpp"
#include "process_state.hpp"
#include "runtime_link.hpp"
#include "thread_record.hpp"

namespace galpi::detail {
namespace {

using FreeList = BlockCache::FreeList;

// AddressSanitizer sees a use after free only in memory that goes back to it.
GALPI_NOINLINE void* allocate_slowly(FreeList& list, std::size_t size_class) {
  if (is_heap_checked()) return ::operator new(size_class * block_granule);
  Block* batch = std::exchange(list.spare, nullptr);
  if (!batch) batch = process_state().depot.take(size_class);
  list.head = batch->next;
  list.room = full_batch_length(size_class) - batch->batch_length + 1;
  return batch;
}

GALPI_NOINLINE void free_slowly(FreeList& list, void* memory, std::size_t size_class) noexcept {
  if (is_heap_checked()) return ::operator delete(memory);
  const std::size_t full = full_batch_length(size_class);
  Block* surplus = nullptr;
  if (list.head) {
    list.head->batch_length = full;
    surplus = std::exchange(list.spare, list.head);
  }
  list.head = ::new (memory) Block{};
  list.room = full - 1;
  if (surplus && process_state().depot.give(size_class, surplus, full)) runtime().trim_later();
}

}  // namespace

void BlockCache::flush() noexcept {
  BlockDepot& depot = process_state().depot;
  for (std::size_t size_class = 0; size_class < size_class_count; ++size_class) {
    const FreeList list = std::exchange(lists[size_class], {});
    const std::size_t full = full_batch_length(size_class);
    if (list.head) depot.give(size_class, list.head, full - list.room);
    if (list.spare) depot.give(size_class, list.spare, full);
  }
}

GALPI_NOINLINE void* allocate_block(std::size_t size_class) {
  FreeList& list = this_thread_record().blocks.lists[size_class];
  if (!list.head) [[unlikely]] {
    return allocate_slowly(list, size_class);
  }
  ++list.room;
  return std::exchange(list.head, list.head->next);
}

GALPI_NOINLINE void free_block(void* block, std::size_t size_class) noexcept {
  FreeList& list = this_thread_record().blocks.lists[size_class];
  if (list.room == 0) [[unlikely]] {
    return free_slowly(list, block, size_class);
  }
  --list.room;
  auto* const freed = ::new (block) Block;
  freed->next = std::exchange(list.head, freed);
}

std::size_t pool_reserved_bytes() noexcept { return process_state().depot.reserved_bytes(); }

}  // namespace galpi::detail
