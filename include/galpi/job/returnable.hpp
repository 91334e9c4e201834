#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include <galpi/job/body.hpp>

// For writing a builder that gives back a value which reaches nobody. See ReturnableOperation.

namespace galpi {

namespace detail {

/// What a body is, or else what calling it returns.
template <class B>
struct BodyWork : std::invoke_result<B&> {};
template <Suspending B>
struct BodyWork<B> : std::type_identity<B> {};
template <ScopedBody B>
struct BodyWork<B> : std::invoke_result<B&, Scope&> {};

/// Stands in for an operation that has to outlive the task that awaits it.
template <ReturnableOperation Awaited>
class [[nodiscard]] BorrowedOperation {
 public:
  explicit BorrowedOperation(Awaited& operation) noexcept : operation_(&operation) {}

  bool suspend(Caller caller) { return operation_->suspend(caller); }
  AwaitResult<Awaited> resume() { return operation_->resume(); }
  void give_back(AwaitResult<Awaited>&& value) noexcept { operation_->give_back(std::move(value)); }

 private:
  Awaited* operation_;
};

}  // namespace detail

/// A Body that is a ReturnableOperation, or a callable that returns one.
template <class B>
concept ReturnableBody = Suspending<typename detail::BodyWork<std::decay_t<B>>::type> &&
                         ReturnableOperation<typename detail::BodyWork<std::decay_t<B>>::type>;

/// Owns a body and its operation beyond their end, so that the value can still be given back.
template <ReturnableBody B>
class KeptBody {
  using Awaited = typename detail::BodyWork<B>::type;

 public:
  template <class From>
  KeptBody(std::in_place_t /*tag*/, From&& body) : body_(std::forward<From>(body)) {}

  /// Gives the ReturnableOperation to await. Call it once.
  ///
  /// Lifetime: what it gives refers to this object.
  auto start(Scope& scope) {
    if constexpr (ScopedBody<B>) {
      returned_.emplace(std::invoke(body_, scope));
    } else if constexpr (!Suspending<B>) {
      returned_.emplace(std::invoke(body_));
    }
    return detail::BorrowedOperation<Awaited>(operation());
  }

  void give_back(BodyResult<B>&& value) noexcept { operation().give_back(std::move(value)); }

 private:
  struct Itself {};

  Awaited& operation() noexcept {
    if constexpr (Suspending<B>) {
      return body_;
    } else {
      return *returned_;
    }
  }

  B body_;
  [[no_unique_address]] std::conditional_t<Suspending<B>, Itself, std::optional<Awaited>> returned_;
};

/// A task as a ReturnableOperation. `Work` has `Task<T> run()`, which may refer to it, and
/// `void give_back(T&&) noexcept`. Like a Task, it can be awaited once.
template <class Work>
class [[nodiscard("nothing happens without co_await")]] ReturnableTask {
 public:
  using value_type = typename decltype(std::declval<Work&>().run())::value_type;

  explicit ReturnableTask(Work work) : work_(std::move(work)) {}
  ReturnableTask(ReturnableTask&& other) noexcept(std::is_nothrow_move_constructible_v<Work>)
      : work_(std::move(other.work_)), is_spent_(std::exchange(other.is_spent_, true)) {}

  bool suspend(Caller caller) {
    Task<value_type> task;
    if (!std::exchange(is_spent_, true)) task = work_.run();
    return call_.emplace(task).suspend(caller);
  }
  value_type resume() { return call_->resume(); }
  void give_back(value_type&& value) noexcept { work_.give_back(std::move(value)); }

 private:
  Work work_;
  std::optional<TaskCall<value_type>> call_;
  bool is_spent_ = false;
};

}  // namespace galpi
