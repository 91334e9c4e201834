#include <galpi/core/pooled.hpp>

#include <utility>

#include <galpi/platform/compiler.hpp>

#include "block_depot.hpp"
#include "platform/memory.hpp"
#include "process_state.hpp"
#include "runtime_link.hpp"
#include "thread_record.hpp"

namespace galpi::detail {
namespace {

using FreeList = BlockCache::FreeList;

// AddressSanitizer sees a use after free only in memory that goes back to it.
GALPI_NOINLINE void* allocate_slowly(std::size_t size_class) {
  BlockCache& cache = this_thread_state().blocks;
  FreeList& list = cache.lists[size_class];
  if (list.head) return list.pop();  // Another copy of galpi has used the thread.
  if (is_heap_checked()) return ::operator new(size_class * block_granule);
  Block* batch = std::exchange(cache.spares[size_class], nullptr);
  if (!batch) batch = process_state().depot.take(size_class);
  list.head = batch->next;
  list.room = full_batch_length(size_class) - batch->batch_length + 1;
  return batch;
}

GALPI_NOINLINE void free_slowly(void* memory, std::size_t size_class) noexcept {
  BlockCache& cache = this_thread_state().blocks;
  FreeList& list = cache.lists[size_class];
  if (list.room != 0) return list.push(memory);
  if (is_heap_checked()) return ::operator delete(memory);
  const std::size_t full = full_batch_length(size_class);
  Block* surplus = nullptr;
  if (list.head) {
    list.head->batch_length = full;
    surplus = std::exchange(cache.spares[size_class], list.head);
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
    if (Block* spare = std::exchange(spares[size_class], nullptr))
      depot.give(size_class, spare, full);
  }
}

GALPI_NOINLINE void* allocate_block(std::size_t size_class) {
  ThreadState* const thread = attached_thread;
  if (!thread || !thread->blocks.lists[size_class].head) [[unlikely]] {
    return allocate_slowly(size_class);
  }
  return thread->blocks.lists[size_class].pop();
}

GALPI_NOINLINE void free_block(void* block, std::size_t size_class) noexcept {
  ThreadState* const thread = attached_thread;
  if (!thread || thread->blocks.lists[size_class].room == 0) [[unlikely]] {
    return free_slowly(block, size_class);
  }
  thread->blocks.lists[size_class].push(block);
}

std::size_t pool_reserved_bytes() noexcept { return process_state().depot.reserved_bytes(); }

}  // namespace galpi::detail
