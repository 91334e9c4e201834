#include "block_depot.hpp"

#include <cstdint>
#include <mutex>
#include <utility>

#include "slab.hpp"

namespace galpi::detail {
namespace {

// With less than a megabyte of a size to give back, no thread is started for it.
constexpr std::size_t batches_worth_trimming = 64;

Block* cut_batch(Slab& slab, std::size_t size_class) noexcept {
  Block* batch = nullptr;
  Block** end = &batch;
  std::size_t length = 0;
  for (; length < full_batch_length(size_class); ++length) {
    Block* block = slab.take();
    if (!block) break;
    *std::exchange(end, &block->next) = block;
  }
  *end = nullptr;
  if (batch) batch->batch_length = length;
  return batch;
}

}  // namespace

Block* BlockDepot::SizeClass::pop_batch() noexcept {
  const std::lock_guard lock(batches_lock);
  if (!batches) return nullptr;
  fewest_batches = std::min(fewest_batches, --batch_count);
  return std::exchange(batches, batches->next_batch);
}

Block* BlockDepot::take(std::size_t size_class) {
  SizeClass& blocks = classes_[size_class];
  if (Block* batch = blocks.pop_batch()) return batch;
  const std::lock_guard lock(blocks.slabs_lock);
  for (;;) {
    auto& slabs = blocks.untrimmed_slabs.empty() ? blocks.trimmed_slabs : blocks.untrimmed_slabs;
    if (slabs.empty()) {
      slabs.push_back(Slab::map(block_size_of(size_class)));
      slab_count_.fetch_add(1, std::memory_order_relaxed);
    }
    if (Block* batch = cut_batch(*slabs.front(), size_class)) return batch;
    slabs.pop_front();
  }
}

bool BlockDepot::give(std::size_t size_class, Block* batch, std::size_t length) noexcept {
  SizeClass& blocks = classes_[size_class];
  batch->batch_length = length;
  const std::lock_guard lock(blocks.batches_lock);
  batch->next_batch = std::exchange(blocks.batches, batch);
  return ++blocks.batch_count >= batches_worth_trimming;
}

bool BlockDepot::trim() noexcept {
  bool has_more = false;
  for (SizeClass& blocks : classes_) {
    std::unique_lock lock(blocks.batches_lock);
    const std::size_t unused = blocks.fewest_batches;
    lock.unlock();
    release_batches(blocks, unused);
    lock.lock();
    blocks.fewest_batches = blocks.batch_count;
    has_more |= blocks.batch_count >= batches_worth_trimming;
  }
  return has_more;
}

void BlockDepot::trim_all() noexcept {
  for (SizeClass& blocks : classes_) release_batches(blocks, SIZE_MAX);
}

// The lock is dropped after each step, since others may be waiting to allocate.
void BlockDepot::release_batches(SizeClass& blocks, std::size_t count) noexcept {
  for (Block* batch = nullptr; count > 0 && (batch = blocks.pop_batch()); --count) {
    return_to_slabs(blocks, batch);
  }
  for (;;) {
    const std::lock_guard lock(blocks.slabs_lock);
    Slab* const slab = blocks.untrimmed_slabs.pop_front();
    if (!slab) return;
    slab->discard_free_pages();
    slab->is_trimmed = true;
    blocks.trimmed_slabs.push_back(*slab);
  }
}

void BlockDepot::return_to_slabs(SizeClass& blocks, Block* batch) noexcept {
  const std::lock_guard lock(blocks.slabs_lock);
  while (batch) {
    Block* const block = std::exchange(batch, batch->next);
    Slab& slab = Slab::of(block);
    slab.put(block);
    if (std::exchange(slab.is_trimmed, false) && slab.is_linked())
      blocks.trimmed_slabs.remove(slab);
    if (!slab.is_linked()) blocks.untrimmed_slabs.push_back(slab);
    if (slab.is_unused()) {
      blocks.untrimmed_slabs.remove(slab);
      slab.unmap();
      slab_count_.fetch_sub(1, std::memory_order_relaxed);
    }
  }
}

std::size_t BlockDepot::reserved_bytes() const noexcept {
  return slab_count_.load(std::memory_order_relaxed) * Slab::size;
}

void BlockDepot::lock() noexcept {
  for (SizeClass& blocks : classes_) {
    blocks.slabs_lock.lock();
    blocks.batches_lock.lock();
  }
}

void BlockDepot::unlock() noexcept {
  for (SizeClass& blocks : classes_) {
    blocks.batches_lock.unlock();
    blocks.slabs_lock.unlock();
  }
}

}  // namespace galpi::detail
