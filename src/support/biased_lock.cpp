#include <galpi/support/biased_lock.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#ifdef __linux__
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace galpi::detail {
namespace {

#ifdef __linux__
// Asked as the program starts: once it has threads, registering blocks for milliseconds.
const bool can_fence_all_threads =
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;

void fence_all_threads() noexcept {
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0) return;
  std::perror("galpi: membarrier worked when the program started, and must stay allowed");
  std::abort();
}
#else
constexpr bool can_fence_all_threads = false;

void fence_all_threads() noexcept {}
#endif

constinit std::atomic<std::uint64_t> threads_numbered{0};
constinit thread_local std::uint64_t thread_number = 0;

}  // namespace

// Out of line, so that no caller keeps a thread-local address across a change of thread.
[[gnu::noinline]] void BiasedLock::lock_by_bias() noexcept {
  const ThreadNumber self = thread_number;
  if (owner_.load(std::memory_order_relaxed) == self) [[likely]] {
    owner_inside_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (owner_.load(std::memory_order_relaxed) == self) [[likely]] {
      is_held_by_owner_ = true;
      return;
    }
    owner_inside_.store(false, std::memory_order_release);
  }
  lock_and_settle_bias();
}

[[gnu::noinline]] void BiasedLock::lock_and_settle_bias() noexcept {
  if (thread_number == 0) thread_number = ++threads_numbered;
  shared_.lock();
  const ThreadNumber owner = owner_.load(std::memory_order_relaxed);
  if (owner == everybody) return;
  if (first_user_ == nobody) first_user_ = thread_number;
  if (first_user_ == thread_number && can_fence_all_threads) {
    if (++uses_ == uses_before_bias) owner_.store(thread_number, std::memory_order_relaxed);
    return;
  }
  owner_.store(everybody, std::memory_order_relaxed);
  if (owner == nobody) return;
  fence_all_threads();
  // Sleeping lets an owner of lower priority run.
  while (owner_inside_.load(std::memory_order_acquire)) {
    std::this_thread::sleep_for(std::chrono::microseconds(1));
  }
}

}  // namespace galpi::detail
