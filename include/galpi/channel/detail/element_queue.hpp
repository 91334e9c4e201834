#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <galpi/core/pooled.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/support/intrusive_list.hpp>
#include <galpi/support/slot.hpp>

namespace galpi::detail {

/// A channel's buffer: a chain of small chunks. Growing moves no element and takes constant time,
/// which suits a spin lock, and each chunk is freed as it is drained.
template <class T>
class ElementQueue {
 public:
  ElementQueue() = default;
  ElementQueue(const ElementQueue&) = delete;
  ElementQueue& operator=(const ElementQueue&) = delete;
  ~ElementQueue() {
    while (!empty()) pop_front();
    delete chunks_.pop_front();
  }

  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  [[nodiscard]] T& front() noexcept { return chunks_.front()->slots[first_].get(); }
  [[nodiscard]] T& back() noexcept { return chunks_.back()->slots[end_ - 1].get(); }

  /// If it throws, nothing has changed.
  void push_back(T&& element) {
    if (!has_free_slot()) [[unlikely]] {
      return push_in_new_chunk(std::move(element));
    }
    fill_free_slot(element);
  }

  /// The same, unless it might throw.
  [[nodiscard]] bool try_push_back(T& element) noexcept {
    if constexpr (std::is_nothrow_move_constructible_v<T>) {
      if (!has_free_slot()) return false;
      fill_free_slot(element);
    }
    return std::is_nothrow_move_constructible_v<T>;
  }

  void pop_front() noexcept {
    chunks_.front()->slots[first_++].clear();
    if (--size_ == 0) {
      first_ = end_ = 0;
    } else if (first_ == chunk_length) [[unlikely]] {
      drop_first_chunk();
    }
  }

  void pop_back() noexcept {
    Chunk* const last = chunks_.back();
    last->slots[--end_].clear();
    if (--size_ == 0) {
      first_ = end_ = 0;
    } else if (end_ == 0) {
      chunks_.remove(*last);
      delete last;
      end_ = chunk_length;
    }
  }

  void swap(ElementQueue& other) noexcept {
    chunks_.swap(other.chunks_);
    std::swap(first_, other.first_);
    std::swap(end_, other.end_);
    std::swap(size_, other.size_);
  }

 private:
  static constexpr std::size_t chunk_length = std::max<std::size_t>(1, 496 / sizeof(T));
  static constexpr std::size_t cache_line = 64;
  static constexpr std::size_t fetched_bytes = std::min<std::size_t>(chunk_length * sizeof(T), 496);

  struct Chunk : ListLink<Chunk>, Pooled {
    std::array<Slot<T>, chunk_length> slots;
  };

  [[nodiscard]] bool has_free_slot() const noexcept {
    return !chunks_.empty() && end_ != chunk_length;
  }
  void fill_free_slot(T& element) {
    chunks_.back()->slots[end_].fill(std::move(element));
    ++end_;
    ++size_;
  }

  // A chunk is often in another core's cache. These two fetch all its lines at once, where each
  // would otherwise stall a lock in turn.
  GALPI_NOINLINE void push_in_new_chunk(T&& element) {
    std::unique_ptr<Chunk> chunk(new Chunk);
    for (std::size_t offset = 0; offset < fetched_bytes; offset += cache_line) {
      reinterpret_cast<std::byte*>(&chunk->slots)[offset] = {};
    }
    chunk->slots[0].fill(std::move(element));
    chunks_.push_back(*chunk.release());
    end_ = 1;
    ++size_;
  }

  GALPI_NOINLINE void drop_first_chunk() noexcept {
    delete chunks_.pop_front();
    first_ = 0;
    const Chunk* const next = chunks_.after(*chunks_.front());
    for (std::size_t offset = 0; next && offset < fetched_bytes; offset += cache_line) {
      GALPI_PREFETCH(reinterpret_cast<const std::byte*>(next) + offset);
    }
  }

  IntrusiveList<Chunk> chunks_;  // Only a queue's one remaining chunk is ever empty.
  std::size_t first_ = 0;        // In the first chunk.
  std::size_t end_ = 0;          // In the last.
  std::size_t size_ = 0;
};

}  // namespace galpi::detail
