#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <utility>

#include <galpi/core/pooled.hpp>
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
    if (chunks_.empty() || end_ == chunk_length) [[unlikely]] {
      std::unique_ptr<Chunk> chunk(new Chunk);
      chunk->slots[0].fill(std::move(element));
      chunks_.push_back(*chunk.release());
      end_ = 1;
    } else {
      chunks_.back()->slots[end_].fill(std::move(element));
      ++end_;
    }
    ++size_;
  }

  void pop_front() noexcept {
    chunks_.front()->slots[first_++].clear();
    if (--size_ == 0) {
      first_ = end_ = 0;
    } else if (first_ == chunk_length) [[unlikely]] {
      delete chunks_.pop_front();
      first_ = 0;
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

  struct Chunk : ListLink<Chunk>, Pooled {
    std::array<Slot<T>, chunk_length> slots;
  };

  IntrusiveList<Chunk> chunks_;  // Only a queue's one remaining chunk is ever empty.
  std::size_t first_ = 0;        // In the first chunk.
  std::size_t end_ = 0;          // In the last.
  std::size_t size_ = 0;
};

}  // namespace galpi::detail
