#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace galpi::detail {

inline constexpr std::size_t block_granule = 16;
inline constexpr std::size_t largest_block = 2048;
inline constexpr std::size_t size_class_count = largest_block / block_granule + 1;

constexpr std::size_t size_class_of(std::size_t size) {
  return (size + block_granule - 1) / block_granule;
}

/// A free block. The first of a batch also links batches, and counts its own.
struct Block {
  Block* next;
  Block* next_batch;
  std::size_t batch_length;
};

/// A thread's free blocks.
struct BlockCache {
  /// Those of one size. With no head and no room, as at the start, each call takes the slow path.
  struct FreeList {
    [[nodiscard]] void* pop() noexcept {
      ++room;
      return std::exchange(head, head->next);
    }
    void push(void* memory) noexcept {
      --room;
      auto* const freed = ::new (memory) Block;
      freed->next = std::exchange(head, freed);
    }

    Block* head = nullptr;
    std::size_t room = 0;
  };

  /// Gives them all to the depot.
  void flush() noexcept;

  std::array<FreeList, size_class_count> lists;
  // A full batch of each size keeps a thread that hovers round a boundary away from the depot.
  std::array<Block*, size_class_count> spares{};
};

}  // namespace galpi::detail
