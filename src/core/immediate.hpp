#pragma once

#include <string>

#include <galpi/core/executor.hpp>

namespace galpi::detail {

/// What Dispatcher::immediate() gives. Its base owns it.
class ImmediateExecutor final : public Executor {
 public:
  explicit ImmediateExecutor(Executor& base) noexcept : Executor(base.threads_) {
    immediate_base_ = &base;
  }

  /// The executor that has the queue and the threads of `executor`.
  [[nodiscard]] static Executor& base_of(Executor& executor) noexcept {
    return executor.immediate_base_ ? *executor.immediate_base_ : executor;
  }

  /// Whether dispatch() may run a coroutine before it returns, though `executor` is open.
  [[nodiscard]] static bool may_run_inline(const Executor& executor) noexcept {
    return executor.immediate_base_ || executor.is_unconfined();
  }

  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override;
  Executor* single_thread() noexcept override;

  TimerQueue& timers() override { return base().timers(); }
  void drop_spent_work() noexcept override { base().drop_spent_work(); }
  [[nodiscard]] bool is_serial() const noexcept override { return base().is_serial(); }
  [[nodiscard]] bool is_current() const noexcept override { return base().is_current(); }
  [[nodiscard]] bool needs_calling_thread() const noexcept override {
    return base().needs_calling_thread();
  }
  [[nodiscard]] bool allows_blocking() const noexcept override { return base().allows_blocking(); }
  [[nodiscard]] std::string name() const override { return base().name() + " (immediate)"; }

 private:
  [[nodiscard]] Executor& base() const noexcept { return *immediate_base_; }
};

}  // namespace galpi::detail
