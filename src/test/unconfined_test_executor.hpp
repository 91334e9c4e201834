#pragma once

#include <string>

#include "virtual_loop.hpp"

namespace galpi::detail {

/// dispatchers::unconfined(), with the clock of a test. Its loop owns it.
class UnconfinedTestExecutor final : public Executor {
 public:
  explicit UnconfinedTestExecutor(VirtualLoop& loop) noexcept
      : Executor(Threads::none), loop_(loop) {}

  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override;
  TimerQueue& timers() override { return loop_.timers(); }
  // For its timers.
  [[nodiscard]] bool needs_calling_thread() const noexcept override {
    return loop_.needs_calling_thread();
  }
  [[nodiscard]] std::string name() const override { return "unconfined test"; }

 private:
  VirtualLoop& loop_;
};

}  // namespace galpi::detail
