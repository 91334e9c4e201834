#pragma once

#include <array>
#include <cstddef>

#include "block_depot.hpp"

namespace galpi::detail {

/// A thread's free blocks.
struct BlockCache {
  /// Those of one size. With no head and no room, as at the start, each call takes the slow path.
  /// The spare batch keeps a thread that hovers round a boundary away from the depot.
  struct FreeList {
    Block* head = nullptr;
    std::size_t room = 0;
    Block* spare = nullptr;
  };

  /// Gives them all to the depot.
  void flush() noexcept;

  std::array<FreeList, size_class_count> lists;
};

}  // namespace galpi::detail
