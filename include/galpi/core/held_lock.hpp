#pragma once

#include <mutex>
#include <utility>

#include <galpi/platform/spin_lock.hpp>

namespace galpi {

/// The lock that a timer queue or a job holds while it notifies a listener. While it is held, the
/// listener cannot be withdrawn, and so cannot be destroyed. The listener claims or copies what it
/// needs, calls release(), and only then resumes a coroutine or runs any other code.
class HeldLock {
 public:
  explicit HeldLock(detail::SpinLock& lock) noexcept : lock_(&lock) { lock.lock(); }
  HeldLock(detail::SpinLock& lock, std::adopt_lock_t /*tag*/) noexcept : lock_(&lock) {}
  HeldLock(const HeldLock&) = delete;
  HeldLock& operator=(const HeldLock&) = delete;
  ~HeldLock() { release(); }

  void release() noexcept {
    if (lock_) std::exchange(lock_, nullptr)->unlock();
  }

 private:
  detail::SpinLock* lock_;
};

}  // namespace galpi
