#include "immediate.hpp"

#include <memory>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/dispatcher.hpp>

namespace galpi {
namespace detail {

// A timer is the loop's to order, and what it wakes then has a turn of its own, as in Kotlin.
void ImmediateExecutor::dispatch(Runnable& runnable, DispatchReason reason) noexcept {
  const bool may_skip = reason == DispatchReason::started || reason == DispatchReason::resumed;
  if (!may_skip || !base().is_current()) return base().dispatch(runnable, reason);
  dispatchers::unconfined().executor().dispatch(runnable, reason);
}

Executor* ImmediateExecutor::single_thread() noexcept {
  return base().single_thread() == &base() ? this : nullptr;
}

}  // namespace detail

bool Executor::is_current() const noexcept {
  const Executor* const turn = detail::Activation::innermost_turn();
  const Executor* const view = immediate_view_.executor.load(std::memory_order_relaxed);
  return (turn && (turn == this || turn == view)) || needs_calling_thread();
}

Executor& Executor::immediate_view() {
  Executor* existing = immediate_view_.executor.load(std::memory_order_acquire);
  if (existing) return *existing;
  auto made = std::make_unique<detail::ImmediateExecutor>(*this);
  const bool is_first = immediate_view_.executor.compare_exchange_strong(existing, made.get(),
                                                                         std::memory_order_acq_rel);
  return is_first ? *made.release() : *existing;
}

Dispatcher Dispatcher::immediate() const {
  if (detail::ImmediateExecutor::may_run_inline(*executor_)) return *this;
  return Dispatcher(std::shared_ptr<Executor>(executor_, &executor_->immediate_view()));
}

}  // namespace galpi
