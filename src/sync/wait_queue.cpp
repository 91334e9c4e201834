#include <galpi/sync/detail/wait_queue.hpp>

#include <mutex>
#include <thread>

namespace galpi::detail {

void WaitQueue::claim_all(Woken& woken) noexcept {
  while (!empty()) claim_front(woken);
}

bool WaitQueue::close() const noexcept {
  for (;; std::this_thread::yield()) {
    const std::lock_guard guard(*this);
    if (!empty() || leaving_ == 0) return empty();
  }
}

}  // namespace galpi::detail
