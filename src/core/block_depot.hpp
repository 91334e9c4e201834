#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

#include <galpi/core/pooled.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi::detail {

constexpr std::size_t block_size_of(std::size_t size_class) {
  return std::max(size_class, size_class_of(sizeof(Block))) * block_granule;
}

constexpr std::size_t full_batch_length(std::size_t size_class) {
  return std::size_t{16} * 1024 / block_size_of(size_class);
}

class Slab;

/// The shared store behind the per-thread free lists. Blocks travel in batches, whichever thread
/// allocated them.
///
/// Threading: every member is callable from any thread.
class BlockDepot {
 public:
  /// At least one block and at most a full batch.
  [[nodiscard]] Block* take(std::size_t size_class);

  /// Returns true if there is enough to be worth trimming.
  bool give(std::size_t size_class, Block* batch, std::size_t length) noexcept;

  /// Gives the system what has lain unused since the last call. Returns true if more is left.
  bool trim() noexcept;
  void trim_all() noexcept;

  [[nodiscard]] std::size_t reserved_bytes() const noexcept;

  /// Takes every lock in here.
  void lock() noexcept;
  void unlock() noexcept;

 private:
  /// The free blocks of one size.
  struct SizeClass {
    Block* pop_batch() noexcept;

    SpinLock batches_lock;
    SpinLock slabs_lock;
    Block* batches = nullptr;
    std::size_t batch_count = 0;
    std::size_t fewest_batches = 0;  // Since the last trim().
    // A slab is in one of these while it has blocks to hand out.
    IntrusiveList<Slab> trimmed_slabs;
    IntrusiveList<Slab> untrimmed_slabs;
  };

  void release_batches(SizeClass& blocks, std::size_t count) noexcept;
  void return_to_slabs(SizeClass& blocks, Block* batch) noexcept;

  std::array<SizeClass, size_class_count> classes_;
  std::atomic<std::size_t> slab_count_{0};
};

}  // namespace galpi::detail
