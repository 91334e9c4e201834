#pragma once

#include <atomic>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// Tells the processor that the calling thread is spinning.
GALPI_API void relax_cpu() noexcept;

/// A one-byte lock for short sections. Unlocking is a plain store, so it costs half of what a
/// mutex does, and the next holder may destroy it at once.
class GALPI_API SpinLock {
 public:
  void lock() noexcept {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      lock_contended();
    }
  }

  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  void lock_contended() noexcept;

  std::atomic<bool> held_{false};
};

}  // namespace galpi::detail
