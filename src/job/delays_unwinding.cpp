#include <galpi/job/delays_unwinding.hpp>

#include <mutex>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/waiter.hpp>

namespace galpi {

// A waiting coroutine, and so each that awaits it as a scope, stays while its listener is linked.
bool detail::JobNode::delays_unwinding_of(const void* id) noexcept {
  const std::lock_guard lock(lock_);
  for (const JobListener* each = listeners_.front(); each; each = listeners_.after(*each)) {
    const Waiter* const wait = each->lenders_wait();
    if (!wait) continue;
    for (const Coroutine* held_up = wait->coroutine_; held_up; held_up = held_up->scope_caller()) {
      if (held_up == id) return true;
    }
  }
  return false;
}

bool delays_unwinding_of(const Job& job, const void* id) {
  return node_of(job).delays_unwinding_of(id);
}

const void* running_caller_id() noexcept { return detail::Activation::running_here(); }

const void* outermost_caller_id() noexcept {
  const detail::Coroutine* running = detail::Activation::running_here();
  while (running && running->scope_caller()) running = running->scope_caller();
  return running;
}

}  // namespace galpi
