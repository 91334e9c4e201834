#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <galpi/support/intrusive_list.hpp>
#include <galpi/support/pooled.hpp>

namespace galpi::detail {

/// Counts the elements that have left a channel, and so gives their order. It wraps around.
using Ticket = std::uint32_t;

/// The elements that receivers have given back, in the order in which they first left.
template <class T>
class ReturnedElements {
 public:
  struct Entry : ListLink<Entry>, Pooled {
    Entry(T&& from, Ticket number) : element(std::move(from)), ticket(number) {}

    T element;
    Ticket ticket;
  };

  ReturnedElements() = default;
  ReturnedElements(const ReturnedElements&) = delete;
  ReturnedElements& operator=(const ReturnedElements&) = delete;
  ~ReturnedElements() {
    while (!empty()) pop_front();
  }

  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }
  [[nodiscard]] Entry& front() const noexcept { return *entries_.front(); }

  /// Takes constant time at either end, which is where a mass cancellation puts them.
  void insert(std::unique_ptr<Entry> entry) noexcept {
    if (empty() || comes_before(*entry, front())) return entries_.push_front(*entry.release());
    IntrusiveList<Entry> later;
    while (comes_before(*entry, *entries_.back())) {
      Entry& last = *entries_.back();
      entries_.remove(last);
      later.push_front(last);
    }
    entries_.push_back(*entry.release());
    while (Entry* next = later.pop_front()) entries_.push_back(*next);
  }

  std::unique_ptr<Entry> pop_front() noexcept {
    return std::unique_ptr<Entry>(entries_.pop_front());
  }

  void move_into(ReturnedElements& empty) noexcept {
    while (Entry* entry = entries_.pop_front()) empty.entries_.push_back(*entry);
  }

 private:
  static bool comes_before(const Entry& left, const Entry& right) noexcept {
    return static_cast<std::int32_t>(left.ticket - right.ticket) < 0;
  }

  IntrusiveList<Entry> entries_;
};

}  // namespace galpi::detail
