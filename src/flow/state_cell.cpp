#include <galpi/flow/detail/state_cell.hpp>

#include <mutex>
#include <type_traits>

namespace galpi::detail {
namespace {

static_assert(std::is_standard_layout_v<SubscriberCount> &&
              offsetof(SubscriberCount, present) == 0);

struct SubscriberCountCell : StateCell {
  static std::shared_ptr<SubscriberCount> make() { return std::make_shared<SubscriberCount>(); }

  SubscriberCountCell() : StateCell(make()) {}

  std::shared_ptr<SubscriberCount> (*make_value)() = make;  // As in HotValueMaker.
};

void count_subscriber(StateCell& cell, bool arrives,
                      const std::shared_ptr<SubscriberCount>& wanted) noexcept {
  for (;;) {
    const HotValue current = cell.load();
    *wanted = *static_cast<const SubscriberCount*>(current.get());
    if (arrives) {
      ++wanted->present;
      ++wanted->arrivals;
    } else {
      --wanted->present;
    }
    if (cell.replace(current, wanted)) return;
  }
}

}  // namespace

WakeList::~WakeList() {
  while (HotWaiter* waiter = claimed_.pop_front()) waiter->commit();
}

bool WakeList::add(HotWaiter& waiter) noexcept {
  if (!waiter.claim()) return false;
  claimed_.push_back(waiter);
  return true;
}

void WakeList::add_all(IntrusiveList<HotWaiter>& waiters) noexcept {
  while (HotWaiter* waiter = waiters.pop_front()) add(*waiter);
}

HotValue StateCell::load() const noexcept {
  const std::lock_guard lock(lock_);
  return value_;
}

bool StateCell::replace(const HotValue& expected, const HotValue& wanted) noexcept {
  WakeList woken;
  const std::lock_guard lock(lock_);
  if (value_ != expected) return false;
  value_ = wanted;  // `expected` keeps the old one alive until the lock is gone.
  woken.add_all(waiters_);
  return true;
}

bool StateCell::Change::suspend(Caller caller) noexcept {
  std::unique_lock lock(cell_.lock_);
  if (cell_.value_.get() != seen_) {
    lock.unlock();
    return caller.check() || (caller.spend_budget() && caller.yield());
  }
  bind(caller);
  cell_.waiters_.push_back(*this);
  return wait();
}

void StateCell::Change::on_cancel() noexcept {
  {
    const std::lock_guard lock(cell_.lock_);
    if (is_linked()) cell_.waiters_.remove(*this);
  }
  commit(Resumption::cancelled);
}

std::string StateCell::Change::describe() const { return "a state flow to change"; }

std::shared_ptr<StateCell> make_subscriber_count() {
  return std::make_shared<SubscriberCountCell>();
}

CountedSubscriber::CountedSubscriber(StateCell* subscriber_count)
    : subscriber_count_(subscriber_count) {
  if (!subscriber_count_) return;
  const auto make_value = static_cast<SubscriberCountCell*>(subscriber_count_)->make_value;
  after_leaving_ = make_value();
  count_subscriber(*subscriber_count_, true, make_value());
}

CountedSubscriber::~CountedSubscriber() {
  if (subscriber_count_) count_subscriber(*subscriber_count_, false, after_leaving_);
}

}  // namespace galpi::detail
