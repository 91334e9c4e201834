#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <galpi/core/pooled.hpp>

namespace galpi::detail {

/// Counts the elements that have left a channel, and so gives their order. It wraps around.
using Ticket = std::uint32_t;

/// The elements that receivers have given back, in the order in which they first left. It is a
/// pairing heap, which allocates nothing and is quick whatever the order of their return.
template <class T>
class ReturnedElements {
 public:
  struct Entry : Pooled {
    Entry(T&& from, Ticket number) : element(std::move(from)), ticket(number) {}

    T element;
    Ticket ticket;
    Entry* first_child = nullptr;
    Entry* next_sibling = nullptr;
  };

  ReturnedElements() = default;
  ReturnedElements(const ReturnedElements&) = delete;
  ReturnedElements& operator=(const ReturnedElements&) = delete;
  ~ReturnedElements() {
    while (!empty()) pop_front();
  }

  [[nodiscard]] bool empty() const noexcept { return !front_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] Entry& front() const noexcept { return *front_; }

  void insert(std::unique_ptr<Entry> entry) noexcept {
    front_ = merge(front_, entry.release());
    ++size_;
  }

  std::unique_ptr<Entry> pop_front() noexcept {
    std::unique_ptr<Entry> first(std::exchange(front_, nullptr));
    Entry* pairs = nullptr;
    for (Entry* children = std::exchange(first->first_child, nullptr); children;) {
      Entry* const left = take_first(children);
      Entry* const pair = merge(left, take_first(children));
      pair->next_sibling = std::exchange(pairs, pair);
    }
    while (pairs) front_ = merge(front_, take_first(pairs));
    --size_;
    return first;
  }

  void move_into(ReturnedElements& empty) noexcept {
    std::swap(front_, empty.front_);
    std::swap(size_, empty.size_);
  }

 private:
  static Entry* take_first(Entry*& siblings) noexcept {
    Entry* const first = siblings;
    if (first) siblings = std::exchange(first->next_sibling, nullptr);
    return first;
  }

  static Entry* merge(Entry* left, Entry* right) noexcept {
    if (!left || !right) return left ? left : right;
    if (static_cast<std::int32_t>(right->ticket - left->ticket) < 0) std::swap(left, right);
    right->next_sibling = std::exchange(left->first_child, right);
    return left;
  }

  Entry* front_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace galpi::detail
