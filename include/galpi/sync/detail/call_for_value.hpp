#pragma once

#include <functional>
#include <type_traits>
#include <utility>

#include <galpi/job/body.hpp>

namespace galpi::detail {

/// What a plain or a suspending `callable(argument)` gives, as a value. Unlike invoke_as_task, it
/// leaves an rvalue where it is, since the result may refer into it.
///
/// Lifetime: both must outlive the task.
template <class F, class T>
Task<std::remove_cvref_t<CallResult<F, T>>> call_for_value(F& callable, T&& argument) {
  if constexpr (Suspending<std::invoke_result_t<F&, T>>) {
    co_return co_await std::invoke(callable, std::forward<T>(argument));
  } else {
    co_return std::invoke(callable, std::forward<T>(argument));
  }
}

}  // namespace galpi::detail
