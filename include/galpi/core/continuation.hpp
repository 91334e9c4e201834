#pragma once

#include <concepts>
#include <exception>
#include <type_traits>
#include <utility>

#include <galpi/core/detail/continuation_state.hpp>
#include <galpi/core/dropped_work.hpp>
#include <galpi/platform/gcc12_guard.hpp>

namespace galpi {

/// What is to happen with a result: a copyable handle that is resumed once. If its last copy is
/// dropped without that, it is resumed with the error Abandoned, so nobody waits for ever.
///
/// Threading: every member is callable from any thread.
template <class T = void>
class Continuation {
 public:
  /// A continuation that calls `on_resume(Result<T>)`, on the thread that resumes it.
  template <std::invocable<Result<T>> F>
  Continuation(Context context, F on_resume)
      : state_(detail::Ref<detail::ContinuationState<T>>::adopt(
            new detail::CallableContinuation<T, F>(std::move(context), std::move(on_resume)))) {
    detail::refuse_suspending_callback<std::invoke_result_t<F&, Result<T>>>();
  }

  explicit Continuation(detail::Ref<detail::ContinuationState<T>> state) noexcept
      : state_(std::move(state)) {}

  [[nodiscard]] const Context& context() const { return state_of(*this).context(); }

  /// A suspended coroutine goes on through its own dispatcher; a cancelled result reaches it as
  /// Abandoned. If it has been cancelled meanwhile, the result is only destroyed.
  ///
  /// Throws: Misuse if the continuation has been resumed before.
  void resume_with(Result<T> result) const {
    // The receiver may destroy this very handle.
    const Continuation self = *this;
    const detail::ResumeClaim claim = state_of(self).claim();
    if (claim == detail::ResumeClaim::repeated) detail::throw_second_resume();
    if (claim == detail::ResumeClaim::won) self.state_->complete(std::move(result));
  }

  /// resume_with() a success.
  template <class Value = T>
    requires std::convertible_to<Value, T>
  void resume(Value&& value) const {
    resume_with(Result<T>::success(std::forward<Value>(value)));
  }
  void resume() const
    requires std::is_void_v<T>
  {
    resume_with(Result<T>::success());
  }

  /// resume_with() a failure.
  void resume_with_exception(std::exception_ptr error) const {
    resume_with(Result<T>::failure(std::move(error)));
  }

 private:
  friend detail::ContinuationState<T>& state_of(const Continuation& continuation) {
    if (!continuation.state_) detail::throw_empty_continuation();
    return *continuation.state_;
  }

  detail::Ref<detail::ContinuationState<T>> state_;
};

/// Calls `block(Continuation<T>)`, and suspends until that continuation is resumed. A resume that
/// comes before the block returns costs no dispatch.
///
/// Cancellation: the wait cannot be cancelled, and makes no check. Prefer
///   suspend_cancellable_coroutine.
/// Throws: what the block throws, the error that it is resumed with, or Abandoned.
template <class T = void, std::invocable<Continuation<T>> Block>
[[nodiscard]] auto suspend_coroutine(Block&& block) {
  detail::refuse_what_gcc12_corrupts<Block>();
  detail::refuse_suspending_callback<std::invoke_result_t<std::decay_t<Block>&, Continuation<T>>>();
  return detail::SuspendWithContinuation<T, Continuation<T>, std::decay_t<Block>,
                                         WaitMode::uninterruptible>(std::forward<Block>(block));
}

}  // namespace galpi
