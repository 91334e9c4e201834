#pragma once

#include <cstddef>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

class StackSlab;

/// A guarded stack on loan from the process's pool.
class GALPI_API PooledStack {
 public:
  /// Throws: Misuse if `size` is over max_stack_size; OutOfStacks.
  explicit PooledStack(std::size_t size);
  PooledStack(const PooledStack&) = delete;
  PooledStack& operator=(const PooledStack&) = delete;
  ~PooledStack() { give_back(); }

  /// Does nothing the second time.
  void give_back() noexcept;
  [[nodiscard]] bool is_held() const noexcept { return slab_ != nullptr; }

  /// The lowest address.
  [[nodiscard]] std::byte* bottom() const noexcept { return bottom_; }
  [[nodiscard]] std::size_t size() const noexcept;

 private:
  StackSlab* slab_;
  std::byte* bottom_;
};

}  // namespace galpi::detail
