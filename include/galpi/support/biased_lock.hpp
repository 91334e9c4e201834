#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include <galpi/support/spin_lock.hpp>

namespace galpi::detail {

// A SpinLock that costs no atomic write while only one thread uses it, as on an event loop.
//
//   owner_     becomes    when, always under shared_
//   nobody     a thread   that thread is the first, and has taken it `uses_before_bias` times
//   nobody     everybody  a second thread comes before that
//   a thread   everybody  a second thread comes; it then waits until the owner is outside
//
// The owner raises owner_inside_ and then reads owner_, and the second thread writes owner_ and
// then reads owner_inside_. One must see the other, which takes a fence on both sides. The second
// thread pays for both, by making every thread of the process run one. That takes microseconds,
// so a bias must be earned, and is never given twice. A system without such a call gives none.
class BiasedLock {
 public:
  static constexpr std::uint16_t uses_before_bias = 4096;

  void lock() noexcept {
    if (owner_.load(std::memory_order_relaxed) == everybody) return shared_.lock();
    lock_by_bias();
  }

  void unlock() noexcept {
    if (!std::exchange(is_held_by_owner_, false)) return shared_.unlock();
    owner_inside_.store(false, std::memory_order_release);
  }

 private:
  using ThreadNumber = std::uint64_t;
  static constexpr ThreadNumber nobody = UINT64_MAX, everybody = UINT64_MAX - 1;

  void lock_by_bias() noexcept;
  void lock_and_settle_bias() noexcept;

  std::atomic<ThreadNumber> owner_{nobody};
  ThreadNumber first_user_ = nobody;
  std::uint16_t uses_ = 0;
  SpinLock shared_;
  std::atomic<bool> owner_inside_{false};
  bool is_held_by_owner_ = false;
};

}  // namespace galpi::detail
