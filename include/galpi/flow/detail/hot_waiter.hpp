#pragma once

#include <cstddef>

#include <galpi/core/waiter.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi::detail {

/// A waiter in a hot flow's list.
class HotWaiter : public Waiter, public ListLink<HotWaiter> {
 public:
  /// Of those that are woken together, the lowest goes first. A subscriber's is above 0.
  [[nodiscard]] std::size_t rank() const noexcept { return rank_; }

 protected:
  explicit HotWaiter(std::size_t rank = 0) noexcept : rank_(rank) {}
  HotWaiter(HotWaiter&&) = default;
  ~HotWaiter() = default;

 private:
  std::size_t rank_;
};

/// Waiters that are claimed under a lock and committed after it: declare this before the lock.
class GALPI_API WakeList {
 public:
  WakeList() = default;
  ~WakeList();

  /// `waiter` must be in no list. Returns false if cancellation has claimed it first.
  bool add(HotWaiter& waiter) noexcept;
  void add_all(IntrusiveList<HotWaiter>& waiters) noexcept;

 private:
  void sort_by_rank() noexcept;

  IntrusiveList<HotWaiter> claimed_;
  bool is_sorted_ = true;
};

}  // namespace galpi::detail
