#pragma once

#include <cstddef>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

struct StackSlot;

/// A guarded stack from the pool.
class GALPI_API PooledStack {
 public:
  /// Throws: Misuse if `size` is over max_stack_size; OutOfStacks.
  explicit PooledStack(std::size_t size);
  PooledStack(const PooledStack&) = delete;
  PooledStack& operator=(const PooledStack&) = delete;
  ~PooledStack() { give_back(); }

  /// Does nothing the second time.
  void give_back() noexcept;
  [[nodiscard]] bool is_held() const noexcept { return slot_ != nullptr; }

  // These two only while it is held.
  /// The lowest address.
  [[nodiscard]] std::byte* bottom() const noexcept;
  [[nodiscard]] std::size_t size() const noexcept;

 private:
  StackSlot* slot_;
};

}  // namespace galpi::detail
