#include "outside_waits.hpp"

#include <algorithm>

namespace galpi::detail {

void OutsideWaits::add(const std::weak_ptr<const OutsideWait>& wait) {
  const std::lock_guard lock(mutex_);
  waits_.push_back(wait);
}

bool OutsideWaits::empty() const {
  const std::lock_guard lock(mutex_);
  return waits_.empty();
}

bool OutsideWaits::forget_ended() {
  const std::lock_guard lock(mutex_);
  return std::erase_if(waits_, [](const auto& wait) { return wait.expired(); }) > 0;
}

bool OutsideWaits::has_time_left(Instant real_time) const {
  return std::ranges::any_of(copy(), [&](const auto& entry) {
    const auto wait = entry.lock();
    return wait && real_time < time_for_each_.after(wait->began());
  });
}

bool OutsideWaits::is_any_ending() const {
  return std::ranges::any_of(copy(), [](const auto& entry) {
    const auto wait = entry.lock();
    return !wait || wait->is_ending();
  });
}

// A wait is asked without the lock, since it calls add() under a lock of its own.
OutsideWaits::Waits OutsideWaits::copy() const {
  const std::lock_guard lock(mutex_);
  return waits_;
}

}  // namespace galpi::detail
