#include "thread_access.hpp"

#include <algorithm>
#include <thread>

#include <galpi/core/detail/activation.hpp>

#include "core/immediate.hpp"

namespace galpi::detail {

Access ThreadAccess::to(const JobNode& job, const Context& context) {
  // What a closed executor rejects is queued with the unconfined coroutines.
  if (job.has_met_closed_executor() && is_set_aside_here(job)) return Access::direct;
  Executor& executor = *context.executor();
  if (const auto known = known_.find(&executor); known != known_.end()) return known->second.access;
  const Access access = ask(executor);
  known_.emplace(&executor, Known{context, access});
  TimerQueue& clock = executor.timers();
  const std::optional<std::thread::id> server = clock.own_thread();
  if (server ? server == std::this_thread::get_id() : access != Access::none) {
    clocks_.push_back(&clock);
    has_any_ = true;
  }
  has_any_ = has_any_ || access != Access::none;
  is_needed_ = is_needed_ || access >= Access::direct;
  return access;
}

// What has been set aside stays so until the wait ends, so an old list only misses some.
bool ThreadAccess::is_set_aside_here(const Runnable& job) {
  if (set_aside_.empty()) {
    set_aside_ = unconfined_.held();
    std::ranges::sort(set_aside_);
  }
  return std::ranges::binary_search(set_aside_, &job);
}

Access ThreadAccess::ask(Executor& asked) const {
  if ((asked.is_unconfined() && !asked.needs_calling_thread()) || &asked.timers() == served_clock) {
    const bool may_be_held = ImmediateExecutor::may_run_inline(asked) && unconfined_.holds_any();
    return may_be_held ? Access::direct : Access::none;
  }
  Executor& executor = ImmediateExecutor::base_of(asked);
  if (executor.needs_calling_thread()) return Access::direct;
  if (executor.threads_ == Executor::Threads::own) return Access::none;
  if (const PoolThread* thread = PoolThread::current(); thread && &thread->pool() == &executor) {
    if (holds_up_pool) return Access::direct;
    // Unwinding is brief. What a call waits for may be long, and is better spread over the pool,
    // whose other threads may however all be stuck on a lock that the caller holds.
    return cause_ == BlockingCause::destructor ? Access::optional : Access::leftover;
  }
  if (Activation::is_in_turn_of(executor)) return Access::direct;
  const Executor* const view = executor.immediate_view_.executor.load(std::memory_order_relaxed);
  if (view && Activation::is_in_turn_of(*view)) return Access::direct;
  if (executor.can_poll_here()) return Access::polled;

  // A loop that has quit, or has yet to be run, does not say that it needs this thread.
  const void* const only_thread = executor.only_thread_.load(std::memory_order_relaxed);
  if (only_thread == Activation::innermost_address() && !PoolThread::current()) {
    return is_overdue || executor.single_thread() == &executor ? Access::direct : Access::none;
  }
  const bool may_unwind = !only_thread && is_overdue && cause_ == BlockingCause::destructor;
  return may_unwind ? Access::optional : Access::none;
}

std::vector<Context> ThreadAccess::out_of_reach() const {
  std::vector<Context> contexts;
  for (const auto& [executor, known] : known_) {
    if (known.access == Access::none) contexts.push_back(known.context);
  }
  return contexts;
}

void ThreadAccess::forget_out_of_reach() noexcept {
  std::erase_if(known_, [this](const auto& known) {
    return known.second.access == Access::none &&
           std::ranges::count(clocks_, &known.second.context.executor()->timers()) == 0;
  });
}

void ThreadAccess::forget() noexcept {
  set_aside_.clear();
  clocks_.clear();
  known_.clear();
  is_needed_ = has_any_ = false;
}

}  // namespace galpi::detail
