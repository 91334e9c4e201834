#pragma once

#include <utility>

namespace galpi::detail {

template <class T>
class IntrusiveList;

/// The base of an element of an IntrusiveList<T>. Moving an element does not move its place.
template <class T>
class ListLink {
 public:
  ListLink() = default;
  ListLink(ListLink&& /*unlinked*/) noexcept {}
  ListLink& operator=(ListLink&&) = delete;

  [[nodiscard]] bool is_linked() const noexcept { return next_link_ != nullptr; }

  /// For an element whose list has been given up.
  void forget_list() noexcept { next_link_ = nullptr; }

 private:
  friend IntrusiveList<T>;

  ListLink* previous_link_ = nullptr;
  ListLink* next_link_ = nullptr;
};

/// A ring of elements that it does not own, one pointer in size. Everything takes constant time.
template <class T>
class IntrusiveList {
  using Link = ListLink<T>;

 public:
  IntrusiveList() = default;
  IntrusiveList(const IntrusiveList&) = delete;
  IntrusiveList& operator=(const IntrusiveList&) = delete;

  [[nodiscard]] bool empty() const noexcept { return head_ == nullptr; }

  // These five give null past the end.
  [[nodiscard]] T* front() const noexcept { return static_cast<T*>(head_); }
  [[nodiscard]] T* back() const noexcept {
    return head_ ? static_cast<T*>(head_->previous_link_) : nullptr;
  }
  [[nodiscard]] T* after(const Link& link) const noexcept {
    return link.next_link_ == head_ ? nullptr : static_cast<T*>(link.next_link_);
  }
  [[nodiscard]] T* before(const Link& link) const noexcept {
    return &link == head_ ? nullptr : static_cast<T*>(link.previous_link_);
  }
  T* pop_front() noexcept {
    T* first = front();
    if (first) remove(*first);
    return first;
  }

  void push_back(Link& link) noexcept {
    if (!head_) {
      head_ = link.previous_link_ = link.next_link_ = &link;
      return;
    }
    link.next_link_ = head_;
    link.previous_link_ = head_->previous_link_;
    link.previous_link_->next_link_ = &link;
    head_->previous_link_ = &link;
  }

  void push_front(Link& link) noexcept {
    push_back(link);
    head_ = &link;
  }

  void remove(Link& link) noexcept {
    if (link.next_link_ == &link) {
      head_ = nullptr;
    } else {
      link.previous_link_->next_link_ = link.next_link_;
      link.next_link_->previous_link_ = link.previous_link_;
      if (head_ == &link) head_ = link.next_link_;
    }
    link.next_link_ = nullptr;
  }

  void swap(IntrusiveList& other) noexcept { std::swap(head_, other.head_); }

  /// Makes the first element the last. The list must not be empty.
  void rotate() noexcept { head_ = head_->next_link_; }

 private:
  Link* head_ = nullptr;
};

}  // namespace galpi::detail
