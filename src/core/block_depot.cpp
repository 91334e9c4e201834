#include "block_depot.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <new>
#include <thread>
#include <utility>

#include <galpi/core/pooled.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/intrusive_list.hpp>

#include "platform/memory.hpp"

namespace galpi::detail {
namespace {

// Slabs are aligned to their size, so a block's address gives its slab.
constexpr std::size_t slab_size = std::size_t{256} * 1024;
constexpr std::size_t slab_header_size = 64;

// With less than a megabyte of a size to give back, no thread is started for it.
constexpr std::size_t batches_worth_trimming = 64;

std::atomic<std::size_t> slab_count{0};

/// Blocks of one size. It is in its shelf's list while it has any to hand out.
struct Slab : ListLink<Slab> {
  static Slab& of(Block* block) noexcept {
    return *reinterpret_cast<Slab*>(reinterpret_cast<std::uintptr_t>(block) & ~(slab_size - 1));
  }

  /// Null if there is none left.
  Block* take(std::size_t block_size) noexcept {
    if (returned) {
      ++handed_out;
      return std::exchange(returned, returned->next);
    }
    if (untouched + block_size > slab_size) return nullptr;
    ++handed_out;
    void* place = reinterpret_cast<std::byte*>(this) + untouched;
    untouched += block_size;
    return ::new (place) Block;
  }

  Block* returned = nullptr;
  std::size_t untouched = slab_header_size;
  std::size_t handed_out = 0;
};
static_assert(sizeof(Slab) <= slab_header_size);

/// The free blocks of one size class.
class Shelf {
 public:
  Block* take(std::size_t size_class) {
    if (Block* batch = pop_batch()) return batch;
    const std::lock_guard lock(slabs_lock_);
    for (;;) {
      if (slabs_.empty()) {
        slabs_.push_back(*::new (map_aligned(slab_size)) Slab);
        slab_count.fetch_add(1, std::memory_order_relaxed);
      }
      if (Block* batch = carve(*slabs_.front(), size_class)) return batch;
      slabs_.pop_front();
    }
  }

  /// Returns true if the shelf is worth trimming.
  bool give(Block* batch) noexcept {
    const std::lock_guard lock(batches_lock_);
    batch->next_batch = std::exchange(batches_, batch);
    return ++batch_count_ >= batches_worth_trimming;
  }

  /// Gives up as many batches as lay unused since the last call. Returns true if any are left.
  bool trim() noexcept {
    std::unique_lock lock(batches_lock_);
    std::size_t unused = fewest_batches_;
    lock.unlock();
    for (; unused > 0; --unused) {
      if (Block* batch = pop_batch()) return_to_slabs(batch);
    }
    lock.lock();
    fewest_batches_ = batch_count_;
    return batch_count_ >= batches_worth_trimming;
  }

 private:
  Block* pop_batch() noexcept {
    const std::lock_guard lock(batches_lock_);
    if (!batches_) return nullptr;
    fewest_batches_ = std::min(fewest_batches_, --batch_count_);
    return std::exchange(batches_, batches_->next_batch);
  }

  static Block* carve(Slab& slab, std::size_t size_class) noexcept {
    Block* batch = nullptr;
    Block** end = &batch;
    std::size_t length = 0;
    for (; length < full_batch_length(size_class); ++length) {
      Block* block = slab.take(block_size_of(size_class));
      if (!block) break;
      *std::exchange(end, &block->next) = block;
    }
    *end = nullptr;
    if (batch) batch->batch_length = length;
    return batch;
  }

  void return_to_slabs(Block* batch) noexcept {
    const std::lock_guard lock(slabs_lock_);
    while (batch) {
      Block* block = std::exchange(batch, batch->next);
      Slab& slab = Slab::of(block);
      block->next = std::exchange(slab.returned, block);
      if (!slab.is_linked()) slabs_.push_back(slab);
      if (--slab.handed_out == 0) {
        slabs_.remove(slab);
        unmap_aligned(&slab, slab_size);
        slab_count.fetch_sub(1, std::memory_order_relaxed);
      }
    }
  }

  SpinLock batches_lock_;
  SpinLock slabs_lock_;
  Block* batches_ = nullptr;
  std::size_t batch_count_ = 0;
  std::size_t fewest_batches_ = 0;
  IntrusiveList<Slab> slabs_;
};

// Nothing here has a destructor, so threads may use it while the program exits.
constinit std::array<Shelf, size_class_count> shelves;
std::atomic<bool> trimming{false};

bool trim_shelves() noexcept {
  bool more = false;
  for (Shelf& shelf : shelves) more |= shelf.trim();
  return more;
}

// Faulting memory in again costs more than a whole launch, so it is kept for a second first.
void trim_until_little_is_left() noexcept {
  trim_shelves();
  for (;;) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    // Cleared first, so that a batch that comes after its shelf was looked at starts a new thread.
    trimming.store(false);
    if (!trim_shelves() || trimming.exchange(true)) return;
  }
}

void start_trimming() noexcept {
  if (trimming.load() || trimming.exchange(true)) return;
  try {
    std::thread(trim_until_little_is_left).detach();
  } catch (const std::exception&) {
    trimming.store(false);  // The next batch tries again.
  }
}

}  // namespace

Block* take_batch(std::size_t size_class) { return shelves[size_class].take(size_class); }

void give_batch(std::size_t size_class, Block* batch, std::size_t length) noexcept {
  batch->batch_length = length;
  if (shelves[size_class].give(batch)) start_trimming();
}

std::size_t pool_reserved_bytes() noexcept {
  return slab_count.load(std::memory_order_relaxed) * slab_size;
}

}  // namespace galpi::detail
