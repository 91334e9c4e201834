#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include <galpi/support/intrusive_list.hpp>

#include "platform/fiber/stack_memory.hpp"

namespace galpi::detail {

class StackPool;
class StackSlab;

/// One stack of a slab. While it is idle, it is in a list of its slab or of the pool.
struct StackSlot : ListLink<StackSlot> {
  StackSlab* slab = nullptr;
  std::byte* bottom = nullptr;
};

/// One mapping, cut into stacks of one size with a guard below each. Stacks that were unmapped one
/// by one would leave holes, and each hole costs the process one of its limited mappings.
///
/// Threading: has_free(), is_unused(), take() and put() need the pool's lock.
class StackSlab : public ListLink<StackSlab> {
 public:
  /// `protected_guards` counts those of all the pool's slabs.
  ///
  /// Throws: OutOfStacks.
  StackSlab(StackPool& pool, std::atomic<std::size_t>& protected_guards, std::size_t stack_size);
  StackSlab(const StackSlab&) = delete;
  StackSlab& operator=(const StackSlab&) = delete;
  ~StackSlab();

  [[nodiscard]] StackPool& pool() const noexcept { return pool_; }
  [[nodiscard]] std::size_t stack_size() const noexcept { return stack_size_; }
  [[nodiscard]] bool has_free() const noexcept { return !free_.empty(); }
  [[nodiscard]] bool is_unused() const noexcept { return taken_ == 0; }

  [[nodiscard]] StackSlot& take() noexcept;
  void put(StackSlot& slot) noexcept;

  /// Turns marked guards into protected ones, if the pool now has few enough of those.
  void protect_if_affordable() noexcept;

 private:
  static constexpr std::size_t most_stacks = 32;

  [[nodiscard]] bool for_each_guard(bool (*make_guard)(Pages) noexcept) const noexcept;
  [[nodiscard]] bool protect_guards(std::size_t most_in_pool) noexcept;
  [[nodiscard]] bool mark_guards() const noexcept;
  void unmap() noexcept;

  StackPool& pool_;
  std::atomic<std::size_t>& protected_guards_;
  const std::size_t stack_size_;
  const std::size_t count_;
  const Pages memory_;
  std::atomic<bool> is_protected_{false};  // Whoever sets it adds count_ to protected_guards_.
  std::size_t taken_ = 0;
  IntrusiveList<StackSlot> free_;
  std::array<StackSlot, most_stacks> slots_;
};

/// Throws OutOfStacks, for a mapping of `size` bytes that has just failed with errno.
[[noreturn]] void throw_cannot_map(std::size_t size);

}  // namespace galpi::detail
