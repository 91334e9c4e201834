// Reusing stacks, and giving their memory back.

#include <galpi/fiber/detail/pooled_stack.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <galpi/core/errors.hpp>
#include <galpi/fiber/stack.hpp>

#include "stack_slab.hpp"

namespace galpi::detail {
namespace {

// Also a multiple of every page size in use.
constexpr std::size_t min_stack_size = std::size_t{64} << 10;

// Of each size, stacks of this many bytes in all keep their pages while they are idle.
constexpr std::size_t warm_bytes = std::size_t{32} << 20;

struct Loan {
  StackSlab* slab;
  std::byte* bottom;
};

/// The stacks of one size. A slab belongs to the stacks that are taken from it, and goes with the
/// last. No system call is made under the lock.
class Shelf {
 public:
  Loan take(std::size_t size) {
    std::unique_lock lock(mutex_);
    if (!warm_.empty()) {
      const Loan loan = warm_.back();
      warm_.pop_back();
      return loan;
    }
    if (open_.empty()) {
      warm_.reserve(warm_bytes / size);
      lock.unlock();
      auto slab = std::make_unique<StackSlab>(size);
      lock.lock();
      open_.push_back(*slab.release());
    }
    StackSlab& slab = *open_.front();
    const Loan loan{&slab, slab.take()};
    if (!slab.has_free()) open_.remove(slab);
    return loan;
  }

  void put(Loan loan) noexcept {
    StackSlab& slab = *loan.slab;
    std::unique_lock lock(mutex_);
    if (warm_.size() < warm_bytes / slab.stack_size()) return warm_.push_back(loan);
    lock.unlock();
    madvise(loan.bottom, slab.stack_size(), MADV_DONTNEED);
    lock.lock();
    if (!slab.has_free()) open_.push_back(slab);
    slab.put(loan.bottom);
    if (!slab.is_unused()) return;
    open_.remove(slab);
    lock.unlock();
    delete &slab;
  }

 private:
  std::mutex mutex_;
  std::vector<Loan> warm_;         // Its room is reserved before any stack can come back.
  IntrusiveList<StackSlab> open_;  // Those that have a free stack.
};

Shelf& shelf_for(std::size_t size) {
  // Never destroyed: fibers may end while the process exits.
  static auto* const shelves = new std::array<Shelf, std::bit_width(max_stack_size)>();
  return (*shelves)[std::countr_zero(size)];
}

}  // namespace

PooledStack::PooledStack(std::size_t size) {
  if (size > max_stack_size) {
    throw Misuse("a stack of " + std::to_string(size) + " bytes is over the limit of " +
                 std::to_string(max_stack_size) + "; ask for a smaller one");
  }
  size = std::bit_ceil(std::max(size, min_stack_size));
  const Loan loan = shelf_for(size).take(size);
  slab_ = loan.slab;
  bottom_ = loan.bottom;
}

void PooledStack::give_back() noexcept {
  if (StackSlab* slab = std::exchange(slab_, nullptr)) {
    shelf_for(slab->stack_size()).put({slab, bottom_});
  }
}

std::size_t PooledStack::size() const noexcept { return slab_->stack_size(); }

}  // namespace galpi::detail
