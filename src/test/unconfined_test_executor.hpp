#pragma once

#include <atomic>
#include <cstddef>
#include <string>

#include <galpi/core/detail/unconfined.hpp>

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

  /// What `body` starts or resumes then runs at once, whoever has resumed `body` itself.
  void set_body(const Coroutine& body) noexcept { body_ = &body; }

  /// For a control of the clock, which holds `pause` while it runs: runs the unconfined coroutines
  /// that wait for the calling code to suspend.
  void run_waiting(UnconfinedPause& pause) noexcept;

  /// Threading: callable from any thread.
  [[nodiscard]] std::size_t dispatch_count() const noexcept { return dispatch_count_; }

 private:
  class BodyTurn;

  [[nodiscard]] bool is_body(const Runnable& runnable) const noexcept;
  void queue_body(Runnable& body, DispatchReason reason) noexcept;

  VirtualLoop& loop_;
  std::atomic<std::size_t> dispatch_count_{0};
  const Coroutine* body_ = nullptr;
  UnconfinedPause* body_pause_ = nullptr;  // Of the BodyTurn that is running, if one is.
};

}  // namespace galpi::detail
