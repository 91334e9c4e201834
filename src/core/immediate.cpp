#include "immediate.hpp"

#include <memory>
#include <new>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/dispatcher.hpp>
#include <galpi/core/pooled.hpp>
#include <galpi/core/timers.hpp>

#include "chain_budget.hpp"

namespace galpi {
namespace detail {
namespace {

/// Stands for a runnable in the unconfined queue. By its turn the thread may have left the base, as
/// when a strand's handler has returned, or may have been there only to unwind what was rejected.
class QueuedTurn final : public Runnable, public Pooled {
 public:
  QueuedTurn(Executor& base, Runnable& runnable) noexcept : base_(base), runnable_(runnable) {}

  void run() noexcept override {
    Executor& base = base_;
    Runnable& runnable = runnable_;
    delete this;
    if (!base.is_current()) return base.dispatch(runnable, DispatchReason::resumed);
    if (!ChainBudget::spend(base.timers().is_virtual())) return runnable.run();
    base.dispatch(runnable, DispatchReason::yielded);
  }

 private:
  [[nodiscard]] const Runnable* stands_for() const noexcept override { return &runnable_; }

  Executor& base_;  // The runnable keeps it.
  Runnable& runnable_;
};

}  // namespace

// A timer is the loop's to order, and what it wakes then has a turn of its own, as in Kotlin.
void ImmediateExecutor::dispatch(Runnable& runnable, DispatchReason reason) noexcept {
  const bool may_skip = reason == DispatchReason::started || reason == DispatchReason::resumed;
  if (!may_skip || !base().is_current()) return base().dispatch(runnable, reason);
  Runnable* turn = &runnable;
  try {
    if (this_thread_state().is_queueing_unconfined) turn = new QueuedTurn(base(), runnable);
  } catch (const std::bad_alloc&) {
    return base().dispatch(runnable, reason);
  }
  dispatchers::unconfined().executor().dispatch(*turn, reason);
}

Executor* ImmediateExecutor::single_thread() noexcept {
  return base().single_thread() == &base() ? this : nullptr;
}

}  // namespace detail

bool Executor::is_current() const noexcept {
  if (threads_ == Threads::own) return needs_calling_thread();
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
