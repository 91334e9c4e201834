#pragma once

#include <concepts>
#include <exception>
#include <functional>
#include <source_location>
#include <span>
#include <type_traits>
#include <utility>
#include <variant>

#include <galpi/core/detail/call_trail.hpp>
#include <galpi/core/detail/error_notes.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/support/copyable.hpp>

namespace galpi {

namespace detail {

/// An error, those that it has suppressed, and where it has been.
struct Failure {
  /// Gives the error, and lets the calling code ask for its suppressed_errors().
  [[nodiscard]] const std::exception_ptr& hand_out() const noexcept {
    note.show(error);
    calls.resume(error);
    return error;
  }

  std::exception_ptr error;
  ErrorNote note;
  CallTrail calls = {};
};

}  // namespace detail

/// How something ended: with a value, with an error, or cancelled. T may be void or a reference.
template <class T = void>
class Result {
  using Object = std::conditional_t<std::is_void_v<T>, std::monostate, T>;
  using Stored =
      std::conditional_t<std::is_reference_v<T>,
                         std::reference_wrapper<std::remove_reference_t<Object>>, Object>;
  enum Index : std::size_t { cancelled_index, failure_index, value_index };

 public:
  /// A success whose value is made from `args`.
  template <class... Args>
    requires std::constructible_from<Stored, Args...>
  [[nodiscard]] static Result success(Args&&... args) {
    return Result(std::in_place_index<value_index>, std::forward<Args>(args)...);
  }

  /// Throws: Misuse if `error` is null.
  [[nodiscard]] static Result failure(std::exception_ptr error) {
    if (!error) throw Misuse("Result::failure needs an error, but was given a null exception_ptr");
    detail::ErrorNote note = detail::ErrorNote::of(error);
    detail::CallTrail calls = detail::CallTrail::of(error);
    return Result(detail::Failure{std::move(error), std::move(note), std::move(calls)});
  }

  explicit Result(detail::Failure failure) noexcept
      : Result(std::in_place_index<failure_index>, std::move(failure)) {}

  [[nodiscard]] static Result cancelled() noexcept {
    return Result(std::in_place_index<cancelled_index>);
  }

  [[nodiscard]] bool is_success() const noexcept { return state_.index() == value_index; }
  [[nodiscard]] bool is_failure() const noexcept { return state_.index() == failure_index; }
  [[nodiscard]] bool is_cancelled() const noexcept { return state_.index() == cancelled_index; }

  /// Null unless this is a failure. Its suppressed_errors() come with it.
  [[nodiscard]] std::exception_ptr error() const noexcept {
    const detail::Failure* const failure = std::get_if<failure_index>(&state_);
    if (!failure) return nullptr;
    failure->note.show_again(failure->error);
    failure->calls.resume(failure->error);
    return failure->error;
  }

  /// The places in users' code that the error of a failure has come through, innermost first, as in
  /// UnhandledError::calls. They live as long as this Result.
  [[nodiscard]] std::span<const std::source_location> calls() const noexcept {
    const detail::Failure* const failure = std::get_if<failure_index>(&state_);
    return failure ? failure->calls.places() : std::span<const std::source_location>();
  }

  /// Throws: the error of a failure, or Cancelled.
  std::add_lvalue_reference_t<T> value() & {
    return static_cast<std::add_lvalue_reference_t<T>>(stored(*this));
  }
  std::conditional_t<std::is_void_v<T>, void, const Object&> value() const& {
    return static_cast<std::conditional_t<std::is_void_v<T>, void, const Object&>>(stored(*this));
  }
  T value() && { return static_cast<T>(std::move(stored(*this))); }

  /// The same ending, without the value.
  [[nodiscard]] Result<void> outcome() const {
    if (is_success()) return Result<void>::success();
    return is_failure() ? Result<void>(std::get<failure_index>(state_)) : Result<void>::cancelled();
  }

 private:
  template <std::size_t Which, class... Args>
  explicit Result(std::in_place_index_t<Which> which, Args&&... args)
      : state_(which, std::forward<Args>(args)...) {}

  static auto& stored(auto& self) {
    if (self.is_failure()) std::rethrow_exception(self.error());
    if (self.is_cancelled()) throw Cancelled();
    return std::get<value_index>(self.state_);
  }

  std::variant<std::monostate, detail::Failure, Stored> state_;
};

namespace detail {
template <class T>
struct PartsOf<Result<T>> : std::type_identity<Parts<T>> {};
}  // namespace detail

}  // namespace galpi
