#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>

#include <galpi/support/intrusive_list.hpp>

#include "block_depot.hpp"
#include "platform/memory.hpp"

namespace galpi::detail {

/// A mapping that is cut into blocks of one size, with this object at its start. It notes returned
/// blocks in a bitmap and not in themselves, so that their pages can go back to the system while
/// other blocks are in use.
class alignas(64) Slab : public ListLink<Slab> {
 public:
  static constexpr std::size_t size = std::size_t{256} * 1024;

  [[nodiscard]] static Slab& map(std::size_t block_size) {
    return *::new (map_aligned(size)) Slab(block_size);
  }
  void unmap() noexcept { unmap_aligned(this, size); }

  [[nodiscard]] static Slab& of(Block* block) noexcept {
    return *reinterpret_cast<Slab*>(reinterpret_cast<std::uintptr_t>(block) & ~(size - 1));
  }

  /// The lowest free block, or null.
  [[nodiscard]] Block* take() noexcept {
    std::size_t index = in_use_;
    if (in_use_ < ever_used_) {
      while (returned_[first_word_] == 0) ++first_word_;
      Word& word = returned_[first_word_];
      index = first_word_ * word_bits + static_cast<std::size_t>(std::countr_zero(word));
      word &= word - 1;
    } else if (ever_used_ < capacity_) {
      ++ever_used_;
    } else {
      return nullptr;
    }
    ++in_use_;
    return ::new (address_of(index)) Block;
  }

  void put(Block* block) noexcept {
    const auto offset =
        static_cast<std::size_t>(reinterpret_cast<std::byte*>(block) - address_of(0));
    const std::size_t index = offset / block_size_;
    returned_[index / word_bits] |= Word{1} << index % word_bits;
    first_word_ = std::min(first_word_, index / word_bits);
    --in_use_;
  }

  [[nodiscard]] bool is_unused() const noexcept { return in_use_ == 0; }

  void discard_free_pages() noexcept {
    for (std::size_t begin = 0, end = 0; begin < ever_used_; begin = end + 1) {
      for (end = begin; end < ever_used_ && is_returned(end);) ++end;
      discard_pages(address_of(begin), (end - begin) * block_size_);
    }
  }

  bool is_trimmed = true;

 private:
  using Word = std::uint64_t;
  static constexpr std::size_t word_bits = 64;

  explicit Slab(std::size_t block_size) noexcept
      : block_size_(block_size), capacity_((size - sizeof(Slab)) / block_size) {}

  [[nodiscard]] std::byte* address_of(std::size_t index) noexcept {
    return reinterpret_cast<std::byte*>(this + 1) + index * block_size_;
  }
  [[nodiscard]] bool is_returned(std::size_t index) const noexcept {
    return (returned_[index / word_bits] >> index % word_bits & 1U) != 0;
  }

  std::size_t block_size_;
  std::size_t capacity_;
  std::size_t ever_used_ = 0;
  std::size_t in_use_ = 0;
  std::size_t first_word_ = 0;  // No bit is set before it.
  std::array<Word, size / block_size_of(0) / word_bits> returned_{};
};

}  // namespace galpi::detail
