#pragma once

#include <cstddef>
#include <vector>

#include <galpi/support/intrusive_list.hpp>

namespace galpi::detail {

/// One mapping, cut into stacks of one size with a guard below each. Stacks that were unmapped one
/// by one would leave holes, and each hole costs the process one of its limited mappings.
class StackSlab : public ListLink<StackSlab> {
 public:
  /// Throws: OutOfStacks.
  explicit StackSlab(std::size_t stack_size);
  StackSlab(const StackSlab&) = delete;
  StackSlab& operator=(const StackSlab&) = delete;
  ~StackSlab();

  [[nodiscard]] std::size_t stack_size() const noexcept { return stack_size_; }
  [[nodiscard]] bool has_free() const noexcept { return !free_.empty(); }
  [[nodiscard]] bool is_unused() const noexcept { return free_.size() == count_; }

  /// Gives a free stack's lowest address.
  [[nodiscard]] std::byte* take() noexcept;
  void put(std::byte* bottom) noexcept { free_.push_back(bottom); }

 private:
  [[nodiscard]] std::size_t length() const noexcept;
  void guard(std::byte* start);
  void unmap() noexcept;

  std::size_t stack_size_;
  std::size_t count_;
  std::size_t protected_guards_ = 0;
  std::vector<std::byte*> free_;  // Has room for all, so put() does not allocate.
  std::byte* start_;
};

}  // namespace galpi::detail
