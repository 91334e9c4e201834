#pragma once

#include <algorithm>
#include <cstddef>

#include <galpi/core/pooled.hpp>

// The shared store behind the per-thread free lists. Blocks travel in batches, whichever thread
// allocated them, and memory that stays unused for a second goes back to the system.

namespace galpi::detail {

inline constexpr std::size_t size_class_count = largest_block / block_granule + 1;

/// A free block. The first of a batch also links batches, and counts its own.
struct Block {
  Block* next;
  Block* next_batch;
  std::size_t batch_length;
};

constexpr std::size_t block_size_of(std::size_t size_class) {
  return std::max(size_class, size_class_of(sizeof(Block))) * block_granule;
}

constexpr std::size_t full_batch_length(std::size_t size_class) {
  return std::size_t{16} * 1024 / block_size_of(size_class);
}

/// At least one block and at most a full batch.
[[nodiscard]] Block* take_batch(std::size_t size_class);
void give_batch(std::size_t size_class, Block* batch, std::size_t length) noexcept;

}  // namespace galpi::detail
