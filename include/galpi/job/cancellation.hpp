#pragma once

#include <exception>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <galpi/core/result.hpp>
#include <galpi/core/task.hpp>
#include <galpi/core/waiter.hpp>

namespace galpi {

namespace detail {

struct [[nodiscard("nothing happens without co_await")]] Yield {
  static bool suspend(Caller caller) noexcept { return caller.check() || caller.yield(); }
  static void resume() noexcept {}
};

struct [[nodiscard("nothing happens without co_await")]] EnsureActive {
  static bool suspend(Caller caller) noexcept {
    // The steps between these are often heavy, so it reads the clock each time.
    return caller.check() || (spend_budget(frame_of(caller).coroutine()) && caller.yield());
  }
  static void resume() noexcept {}
};

struct [[nodiscard("nothing happens without co_await")]] Unwind {
  static bool suspend(Caller caller) noexcept { return caller.unwind(); }
  [[noreturn]] static void resume() noexcept { std::terminate(); }
};

class [[nodiscard("nothing happens without co_await")]] AwaitCancellation final : private Waiter {
 public:
  bool suspend(Caller caller) noexcept {
    bind(caller);
    return wait();
  }
  [[noreturn]] static void resume() noexcept { std::terminate(); }

 private:
  [[nodiscard]] std::string describe() const override { return "cancellation"; }
};

template <class T>
class [[nodiscard]] Unwrap {
 public:
  explicit Unwrap(Result<T> result) : result_(std::move(result)) {}

  bool suspend(Caller caller) noexcept { return result_.is_cancelled() && caller.unwind(); }
  T resume() { return std::move(result_).value(); }

 private:
  Result<T> result_;
};

/// Marks the awaiting frame as a boundary for as long as it awaits `Awaited`, which it owns unless
/// that is a reference.
template <class Awaited>
class [[nodiscard]] OutcomeOf {
  using Inner = typename OperationFor<Awaited>::Type;
  using T = std::conditional_t<std::is_rvalue_reference_v<AwaitResult<Awaited>>,
                               std::remove_cvref_t<AwaitResult<Awaited>>, AwaitResult<Awaited>>;

 public:
  explicit OutcomeOf(Awaited&& awaited) : awaited_(std::forward<Awaited>(awaited)) {}
  OutcomeOf(OutcomeOf&& other) noexcept(std::is_nothrow_move_constructible_v<Awaited>)
      : awaited_(std::forward<Awaited>(other.awaited_)) {}

  bool suspend(Caller caller) noexcept {
    frame_ = &frame_of(caller);
    frame_->set_boundary(true);
    try {
      if constexpr (!Operation<Awaited>) inner_.emplace(std::forward<Awaited>(awaited_));
      return inner().suspend(caller);
    } catch (const Cancelled&) {
      return caller.unwind();
    } catch (...) {
      error_ = current_error();
      return false;
    }
  }

  Result<T> resume() noexcept {
    frame_->set_boundary(false);
    Coroutine& coroutine = frame_->coroutine();
    if (coroutine.take_unwound()) return Result<T>::cancelled();
    if (error_) return Result<T>::failure(std::exchange(error_, nullptr));
    // A task's error is taken as it is, which saves throwing it.
    if (is_task<std::remove_reference_t<Awaited>> && coroutine.has_error()) {
      return Result<T>::failure(coroutine.take_error());
    }
    try {
      if constexpr (std::is_void_v<T>) {
        inner().resume();
        return Result<T>::success();
      } else {
        return Result<T>::success(inner().resume());
      }
    } catch (const Cancelled&) {
      return Result<T>::cancelled();
    } catch (...) {
      Coroutine::note_failed_operation();
      return Result<T>::failure(current_error());
    }
  }

 private:
  struct Itself {};

  auto& inner() noexcept {
    if constexpr (Operation<Awaited>) {
      return awaited_;
    } else {
      return *inner_;
    }
  }

  Awaited awaited_;
  [[no_unique_address]] std::conditional_t<Operation<Awaited>, Itself,
                                           std::optional<std::remove_reference_t<Inner>>> inner_;
  Frame* frame_ = nullptr;
  std::exception_ptr error_;
};

}  // namespace detail

/// Lets the dispatcher's other coroutines run.
///
/// Cancellation: checks before, and again when its turn comes.
[[nodiscard]] inline auto yield() noexcept {
  return detail::Yield{};  // <windows.h> makes Yield() a macro.
}

/// Unwinds if the caller's job is cancelled. For long computations: it suspends only to give way,
/// once the caller has kept its thread for a few milliseconds.
[[nodiscard]] inline auto ensure_active() noexcept { return detail::EnsureActive(); }

/// Suspends until the caller's job is cancelled, and then unwinds.
[[nodiscard]] inline auto await_cancellation() noexcept { return detail::AwaitCancellation(); }

/// A boundary: awaits `awaitable`, and gives how it ended as a Result. If it is cancelled, the
/// frames inside are unwound and the caller carries on. The job stays cancelled, so its next check
/// unwinds again. Pass on what you do not mean to stop, with unwrap().
///
/// Lifetime: it owns an rvalue, and refers to an lvalue.
template <Awaitable A>
[[nodiscard]] auto outcome_of(A&& awaitable) {
  return detail::OutcomeOf<A>(std::forward<A>(awaitable));
}

/// Unwinds the caller as cancelled, up to the nearest outcome_of(). Each scope or job whose body it
/// leaves is cancelled.
[[nodiscard]] inline auto unwind() noexcept { return detail::Unwind(); }

/// Carries on as `result` says: gives its value, throws its error, or unwinds. It makes no check.
template <class T>
[[nodiscard]] auto unwrap(Result<T> result) {
  return detail::Unwrap<T>(std::move(result));
}

}  // namespace galpi
