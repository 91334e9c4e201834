#pragma once

#include <concepts>
#include <exception>
#include <type_traits>
#include <utility>

#include <galpi/core/continuation.hpp>
#include <galpi/core/dropped_work.hpp>
#include <galpi/job/job_refusals.hpp>

namespace galpi {

/// The Continuation of a wait that cancellation can end. A resume that comes too late only
/// destroys its value, even after the coroutine has gone.
///
/// Threading: every member is callable from any thread.
template <class T = void>
class CancellableContinuation : public Continuation<T> {
 public:
  explicit CancellableContinuation(detail::Ref<detail::ContinuationState<T>> state) noexcept
      : Continuation<T>(std::move(state)) {}

  /// Neither resumed nor cancelled.
  [[nodiscard]] bool is_active() const { return suspension().is_active(); }
  [[nodiscard]] bool is_cancelled() const { return suspension().is_cancelled(); }

  /// Calls `handler()` if the wait is cancelled, or its result is lost to prompt cancellation; at
  /// once if that has happened. It runs inside the call that cancels, while the caller's frames
  /// still live, and should be quick. What it throws is reported as unhandled.
  ///
  /// Throws: Misuse if there already is a handler.
  void invoke_on_cancellation(detail::Callback<void()> handler) const {
    suspension().set_cancellation_handler(std::move(handler));
  }

  using Continuation<T>::resume;

  /// resume(value), but if the coroutine never gets the value, `on_undelivered(value)` does: for a
  /// resource that its destructor does not release.
  template <class Value = T, std::invocable<T> F>
    requires std::convertible_to<Value, T>
  void resume(Value&& value, F on_undelivered) const {
    detail::refuse_suspending_callback<std::invoke_result_t<F&, T>>();
    auto result = Result<T>::success(std::forward<Value>(value));
    detail::Callback<void(Result<T>&&)> dispose =
        [on_undelivered = std::move(on_undelivered)](Result<T>&& lost) mutable {
          on_undelivered(std::move(lost).value());
        };
    const CancellableContinuation self = *this;
    const detail::ResumeClaim claim = self.suspension().claim();
    if (claim != detail::ResumeClaim::won) {
      dispose(std::move(result));
      if (claim == detail::ResumeClaim::repeated) detail::throw_second_resume();
      return;
    }
    self.suspension().set_undelivered_handler(std::move(dispose));
    self.suspension().complete(std::move(result));
  }

  /// For callbacks that race. Claims the continuation, and only if that wins, makes the value from
  /// `args` and resumes with it. Returns false, and leaves `args` alone, if it was already resumed
  /// or cancelled.
  template <class... Args>
  bool try_resume(Args&&... args) const {
    return try_resume_by([&] { return Result<T>::success(std::forward<Args>(args)...); });
  }
  bool try_resume_with_exception(std::exception_ptr error) const {
    return try_resume_by([&] { return Result<T>::failure(std::move(error)); });
  }

 private:
  [[nodiscard]] detail::Suspension<T>& suspension() const {
    return static_cast<detail::Suspension<T>&>(state_of(*this));
  }

  bool try_resume_by(auto make_result) const {
    const CancellableContinuation self = *this;
    if (self.suspension().claim() != detail::ResumeClaim::won) return false;
    std::exception_ptr error;
    try {
      self.suspension().complete(make_result());
    } catch (...) {
      error = current_error();
    }
    if (error) self.suspension().complete(Result<T>::failure(std::move(error)));
    return true;
  }
};

/// Turns a callback API into a suspending call: calls `block(CancellableContinuation<T>)`, and
/// suspends until that is resumed. A resume that comes before the block returns costs no dispatch.
///
/// Cancellation: cancellable and prompt. A caller that is cancelled before its turn comes unwinds,
///   even if it was resumed with a value. An error reaches it regardless.
/// Throws: what the block throws, the error that it is resumed with, or Abandoned if every copy of
///   the continuation is dropped without a resume.
template <class T = void, std::invocable<CancellableContinuation<T>> Block>
[[nodiscard]] auto suspend_cancellable_coroutine(Block&& block) {
  detail::refuse_what_gcc12_corrupts<Block>();
  detail::refuse_suspending_callback<
      std::invoke_result_t<std::decay_t<Block>&, CancellableContinuation<T>>>();
  return detail::SuspendWithContinuation<T, CancellableContinuation<T>, std::decay_t<Block>,
                                         WaitMode::cancellable>(std::forward<Block>(block));
}

using detail::refusals::suspend_cancellable_coroutine;

}  // namespace galpi
