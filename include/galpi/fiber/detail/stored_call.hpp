#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

namespace galpi::detail {

/// A type that can carry `T` out of the scope in which it was made.
template <class T>
using Outliving = std::conditional_t<std::is_rvalue_reference_v<T>, std::remove_cvref_t<T>, T>;

/// A call that is made on one stack, and whose result is taken on another.
template <class F>
class StoredCall {
 public:
  using Value = Outliving<std::invoke_result_t<F&>>;

  explicit StoredCall(F& callable) noexcept : callable_(callable) {}

  void make() {
    if constexpr (std::is_void_v<Value>) {
      std::invoke(callable_);
    } else {
      value_.emplace(std::invoke(callable_));
    }
  }

  /// Only after make() has returned.
  Value take() {
    if constexpr (!std::is_void_v<Value>) return std::move(*value_);
  }

 private:
  using Object = std::conditional_t<std::is_void_v<Value>, bool, std::remove_reference_t<Value>>;

  F& callable_;
  std::optional<
      std::conditional_t<std::is_reference_v<Value>, std::reference_wrapper<Object>, Object>>
      value_;
};

}  // namespace galpi::detail
