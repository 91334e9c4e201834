#include <galpi/flow/detail/hot_waiter.hpp>

#include <algorithm>
#include <new>
#include <vector>

namespace galpi::detail {

WakeList::~WakeList() {
  if (!is_sorted_) sort_by_rank();
  while (HotWaiter* waiter = claimed_.pop_front()) waiter->commit();
}

bool WakeList::add(HotWaiter& waiter) noexcept {
  if (!waiter.claim()) return false;
  if (!claimed_.empty() && claimed_.back()->rank() > waiter.rank()) is_sorted_ = false;
  claimed_.push_back(waiter);
  return true;
}

void WakeList::add_all(IntrusiveList<HotWaiter>& waiters) noexcept {
  while (HotWaiter* waiter = waiters.pop_front()) add(*waiter);
}

void WakeList::sort_by_rank() noexcept try {
  std::vector<HotWaiter*> subscribers;
  for (HotWaiter* waiter = claimed_.front(); waiter; waiter = claimed_.after(*waiter)) {
    if (waiter->rank() > 0) subscribers.push_back(waiter);
  }
  std::ranges::sort(subscribers, {}, &HotWaiter::rank);
  for (HotWaiter* waiter : subscribers) {
    claimed_.remove(*waiter);
    claimed_.push_back(*waiter);
  }
} catch (const std::bad_alloc&) {
  // They are all woken, in the order in which they began to wait.
}

}  // namespace galpi::detail
