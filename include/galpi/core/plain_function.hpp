#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

#include <galpi/core/dropped_work.hpp>

namespace galpi::detail {

template <class Signature>
class PlainFunction;

/// A std::function that refuses a suspending callable, whose result that would discard.
template <class R, class... Args>
class PlainFunction<R(Args...)> : public std::function<R(Args...)> {
 public:
  PlainFunction() = default;
  PlainFunction(std::nullptr_t /*none*/) noexcept {}

  template <class F>
    requires(!std::same_as<F, PlainFunction> && std::is_invocable_v<F&, Args...>)
  PlainFunction(F callable) {
    using Result = std::invoke_result_t<F&, Args...>;
    refuse_suspending_callback<Result>();
    if constexpr (!PendingWork<Result>) std::function<R(Args...)>::operator=(std::move(callable));
  }
};

}  // namespace galpi::detail
