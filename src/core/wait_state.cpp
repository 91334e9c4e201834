#include <galpi/core/detail/wait_state.hpp>

#include <thread>

namespace galpi::detail {

WaitState::Bits WaitState::wait_until_unpinned() const noexcept {
  for (;;) {
    const Bits seen = bits_.load(std::memory_order_relaxed);
    if ((seen & pinned_bit) == 0) return seen;
    std::this_thread::yield();
  }
}

}  // namespace galpi::detail
