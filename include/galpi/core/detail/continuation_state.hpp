#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <utility>

#include <galpi/core/callback.hpp>
#include <galpi/core/result.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/ref.hpp>

namespace galpi::detail {

enum class ResumeClaim : std::uint8_t { won, too_late, repeated };

[[noreturn]] GALPI_API void throw_second_resume();
[[noreturn]] GALPI_API void throw_empty_continuation();
inline constexpr const char* was_dropped = "a continuation was dropped without being resumed";
[[nodiscard]] GALPI_API std::exception_ptr dropped_continuation_error() noexcept;

/// What the handles of one Continuation<T> share.
template <class T>
class ContinuationState : public Pooled {
 public:
  explicit ContinuationState(Context context) noexcept : context_(std::move(context)) {}
  virtual ~ContinuationState() = default;

  [[nodiscard]] const Context& context() const noexcept { return context_; }

  /// The winner must call complete().
  [[nodiscard]] ResumeClaim claim() noexcept {
    if (resumed_.exchange(true, std::memory_order_acq_rel)) return ResumeClaim::repeated;
    return claim_receiver() ? ResumeClaim::won : ResumeClaim::too_late;
  }
  virtual void complete(Result<T>&& result) = 0;

  /// The result has gone another way, so dropping the handles is no error, unless a coroutine
  /// waits.
  virtual void excuse() noexcept { excused_.store(true, std::memory_order_relaxed); }

  void retain() noexcept { handles_.add(); }
  void release() noexcept {
    if (!handles_.drop()) return;
    if (!resumed_.load(std::memory_order_acquire) && !excused_.load(std::memory_order_relaxed) &&
        claim() == ResumeClaim::won) {
      call_and_report([&] { abandon(); }, context_);
    }
    on_handles_gone();
  }

 private:
  virtual void abandon() { complete(Result<T>::failure(dropped_continuation_error())); }
  virtual bool claim_receiver() noexcept { return true; }
  virtual void on_handles_gone() noexcept { delete this; }

  RefCount handles_;
  std::atomic<bool> resumed_{false};
  std::atomic<bool> excused_{false};
  Context context_;
};

/// A continuation that calls a function.
template <class T, class F>
class CallableContinuation final : public ContinuationState<T> {
 public:
  CallableContinuation(Context context, F callable)
      : ContinuationState<T>(std::move(context)), callable_(std::move(callable)) {}

  void complete(Result<T>&& result) override { callable_(std::move(result)); }

 private:
  F callable_;
};

/// The half of a suspended coroutine's continuation that does not depend on the result's type.
/// Handles can outlive the coroutine, so they reach it only under lock_ and while `waiting`.
class GALPI_API ContinuationWaiter : public Waiter {
 public:
  [[nodiscard]] std::string describe() const override { return "a continuation"; }
  [[nodiscard]] bool is_external() const noexcept override { return true; }

  void begin(Caller caller) noexcept;
  [[nodiscard]] bool is_active() noexcept;
  [[nodiscard]] bool is_cancelled() noexcept;
  void set_cancellation_handler(Callback<void()> handler);

 protected:
  ~ContinuationWaiter() = default;

  [[nodiscard]] bool claim_if_waiting() noexcept;
  void run_cancellation_handler() noexcept;
  void drop_cancellation_handler() noexcept;
  [[nodiscard]] virtual const Context& report_context() const noexcept = 0;

 private:
  enum class Phase : std::uint8_t { waiting, resumed, cancelled, done };

  void on_cancel() noexcept override;

  SpinLock lock_;
  Phase phase_ = Phase::waiting;
  bool began_cancelled_ = false;
  bool has_handler_ = false;
  Callback<void()> handler_;
};

/// The continuation of a suspended coroutine. Its two owners are the handles and the operation.
template <class T>
class Suspension final : public ContinuationState<T>, public ContinuationWaiter {
 public:
  using ContinuationState<T>::ContinuationState;
  using ContinuationState<T>::claim;

  void complete(Result<T>&& result) noexcept override {
    try {
      result_.emplace(std::move(result));
    } catch (...) {
      result_.emplace(Result<T>::failure(current_error()));
    }
    commit(result_->is_failure() ? Resumption::unchecked : Resumption::checked);
  }

  /// Between a winning claim() and complete().
  void set_undelivered_handler(Callback<void(Result<T>&&)> handler) noexcept {
    on_undelivered_ = std::move(handler);
  }

  void excuse() noexcept override {}

  [[nodiscard]] std::exception_ptr error() const noexcept {
    return result_ ? result_->error() : nullptr;
  }

  T take() {
    if (!result_) throw_abandoned(was_dropped);
    if (result_->is_cancelled()) throw_abandoned("the awaited continuation was cancelled");
    return std::move(*result_).value();
  }

  /// The operation is done with it. Nothing of the caller's may linger with the handles.
  void leave() noexcept {
    drop_cancellation_handler();
    on_undelivered_ = {};
    result_.reset();
    on_handles_gone();
  }

 private:
  void abandon() noexcept override { commit(Resumption::unchecked); }
  bool claim_receiver() noexcept override { return claim_if_waiting(); }
  const Context& report_context() const noexcept override { return this->context(); }

  void on_lost() noexcept override {
    run_cancellation_handler();
    if (!on_undelivered_) return;
    call_and_report([&] { on_undelivered_(std::move(*result_)); }, this->context());
  }

  void on_handles_gone() noexcept override {
    if (owners_.drop()) delete this;
  }

  RefCount owners_{2};
  std::optional<Result<T>> result_;
  Callback<void(Result<T>&&)> on_undelivered_;
};

/// The operation behind suspend_coroutine and suspend_cancellable_coroutine.
template <class T, class Handle, class Block, WaitMode Mode>
class [[nodiscard("nothing happens without co_await")]] SuspendWithContinuation {
 public:
  explicit SuspendWithContinuation(Block block) : block_(std::move(block)) {}
  SuspendWithContinuation(SuspendWithContinuation&& other) noexcept(
      std::is_nothrow_move_constructible_v<Block>)
      : block_(std::move(other.block_)) {}
  ~SuspendWithContinuation() {
    if (state_) state_->leave();
  }

  bool suspend(Caller caller) {
    if (state_) std::exchange(state_, nullptr)->leave();
    state_ = new Suspension<T>(caller.context());
    state_->begin(caller);
    // Held across the block, so that its exception is not taken for a dropped continuation.
    const auto handle = Ref<ContinuationState<T>>::adopt(state_);
    try {
      block_(Handle(handle));
    } catch (...) {
      if (state_->claim() == ResumeClaim::won) throw;
      // It was resumed as well, perhaps by a thread that is still delivering.
      block_error_ = current_error();
      return state_->wait(WaitMode::uninterruptible);
    }
    return state_->wait(Mode);
  }

  T resume() {
    if (block_error_) {
      add_suppressed(block_error_, state_->error());
      std::rethrow_exception(std::exchange(block_error_, nullptr));
    }
    return state_->take();
  }

 private:
  Block block_;
  Suspension<T>* state_ = nullptr;
  std::exception_ptr block_error_;
};

}  // namespace galpi::detail
