// Reusing stacks, and giving their memory back.

#include <galpi/fiber/detail/pooled_stack.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>
#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/fiber/stack.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>

#include "platform/fork.hpp"
#include "stack_slab.hpp"

namespace galpi::detail {

/// The stacks of one copy of galpi. A slab belongs to the stacks that are taken from it, and goes
/// with the last. Nothing is allocated and no system call is made under the lock.
class StackPool {
 public:
  StackSlot& take(std::size_t size) {
    SizeClass& stacks = size_class(size);
    std::unique_lock lock(lock_);
    if (StackSlot* const slot = stacks.cached.pop_front()) {
      stacks.cached_bytes -= size;
      return *slot;
    }
    if (stacks.slabs_with_room.empty()) {
      lock.unlock();
      auto slab = std::make_unique<StackSlab>(*this, protected_guards_, size);
      lock.lock();
      // In front of any that has come meanwhile: with no stack taken, nothing would free it.
      stacks.slabs_with_room.push_front(*slab.release());
    }
    StackSlab& slab = *stacks.slabs_with_room.front();
    StackSlot& slot = slab.take();
    if (!slab.has_free()) stacks.slabs_with_room.remove(slab);
    return slot;
  }

  void put(StackSlot& slot) noexcept {
    const std::size_t size = slot.slab->stack_size();
    SizeClass& stacks = size_class(size);
    std::unique_lock lock(lock_);
    if (is_caching_ && stacks.cached_bytes + size <= most_cached_bytes) {
      stacks.cached_bytes += size;
      stacks.cached.push_front(slot);
      return;
    }
    lock.unlock();
    return_to_slab(slot);
  }

  /// Frees the idle stacks, and from now on each that comes back. The pool stays usable.
  void stop_caching() noexcept {
    std::unique_lock lock(lock_);
    is_caching_ = false;
    for (SizeClass& stacks : size_classes_) {
      while (StackSlot* const slot = stacks.cached.pop_front()) {
        stacks.cached_bytes -= slot->slab->stack_size();
        lock.unlock();
        return_to_slab(*slot);
        lock.lock();
      }
    }
  }

  void lock() noexcept { lock_.lock(); }
  void unlock() noexcept { lock_.unlock(); }

 private:
  static constexpr std::size_t most_cached_bytes = std::size_t{32} << 20;  // Of each size.

  struct SizeClass {
    IntrusiveList<StackSlot> cached;  // Idle, but with their pages. Their slabs count them taken.
    std::size_t cached_bytes = 0;
    IntrusiveList<StackSlab> slabs_with_room;
  };

  SizeClass& size_class(std::size_t size) noexcept { return size_classes_[std::countr_zero(size)]; }

  void return_to_slab(StackSlot& slot) noexcept {
    StackSlab& slab = *slot.slab;
    IntrusiveList<StackSlab>& slabs_with_room = size_class(slab.stack_size()).slabs_with_room;
    discard_stack_memory({slot.bottom, slab.stack_size()});
    std::unique_lock lock(lock_);
    if (!slab.has_free()) slabs_with_room.push_back(slab);
    slab.put(slot);
    if (!slab.is_unused()) return;
    slabs_with_room.remove(slab);
    lock.unlock();
    delete &slab;
  }

  SpinLock lock_;
  bool is_caching_ = true;
  std::array<SizeClass, std::bit_width(max_stack_size)> size_classes_;
  std::atomic<std::size_t> protected_guards_{0};
};

namespace {

// Also a multiple of every page size in use.
constexpr std::size_t min_stack_size = std::size_t{64} << 10;

// Fibers may begin and end while the process exits.
static_assert(std::is_trivially_destructible_v<StackPool>);
constinit StackPool stack_pool;

GALPI_AFTER_UNLOADING void free_idle_stacks() noexcept { stack_pool.stop_caching(); }

// Threads that come first together each register the handlers, since a fork() could leave one that
// waits for another waiting for ever. So only the outermost pair of calls takes the lock.
void hold_pool_during_forks() noexcept {
  static constinit std::atomic<bool> is_registered{false};
  static constinit thread_local unsigned depth = 0;
  if (is_registered.load()) return;
  const auto before = [] {
    if (depth++ == 0) stack_pool.lock();
  };
  const auto after = [] {
    if (--depth == 0) stack_pool.unlock();
  };
  call_around_fork(before, after, after);
  is_registered.store(true);
}

}  // namespace

PooledStack::PooledStack(std::size_t size) {
  if (size > max_stack_size) {
    throw Misuse("a stack of " + std::to_string(size) + " bytes is over the limit of " +
                 std::to_string(max_stack_size) + "; ask for a smaller one");
  }
  hold_pool_during_forks();
  slot_ = &stack_pool.take(std::bit_ceil(std::max(size, min_stack_size)));
  slot_->slab->protect_if_affordable();
}

// The slab may be of another copy of galpi than this code.
void PooledStack::give_back() noexcept {
  if (StackSlot* const slot = std::exchange(slot_, nullptr)) slot->slab->pool().put(*slot);
}

std::byte* PooledStack::bottom() const noexcept { return slot_->bottom; }

std::size_t PooledStack::size() const noexcept { return slot_->slab->stack_size(); }

}  // namespace galpi::detail
