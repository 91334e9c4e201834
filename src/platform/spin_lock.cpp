#include <galpi/platform/spin_lock.hpp>

#include <chrono>
#include <thread>

namespace galpi::detail {

void relax_cpu() noexcept {
#if defined(GALPI_PORTABLE) || !defined(__GNUC__)
  std::atomic_signal_fence(std::memory_order_seq_cst);
#elif defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#else
  std::atomic_signal_fence(std::memory_order_seq_cst);
#endif
}

// Backing off lets the holder keep its cache line for several sections in a row. Sleeping in the
// end lets a holder of lower priority run.
void SpinLock::lock_contended() noexcept {
  constexpr unsigned spinning_rounds = 7;
  constexpr unsigned yielding_rounds = spinning_rounds + 32;
  for (unsigned round = 0;; round += round < yielding_rounds ? 1 : 0) {
    if (round < spinning_rounds) {
      for (unsigned pause = 0; pause < 2U << round; ++pause) relax_cpu();
    } else if (round < yielding_rounds) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    if (!held_.load(std::memory_order_relaxed) &&
        !held_.exchange(true, std::memory_order_acquire)) {
      return;
    }
  }
}

}  // namespace galpi::detail
