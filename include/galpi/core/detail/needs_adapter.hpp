#pragma once

#include <coroutine>
#include <exception>
#include <type_traits>

namespace galpi {

template <class T>
class Task;

namespace detail {

/// What another library's coroutine finds if it awaits a Task. It takes no handle without a promise
/// type, so that galpi does not take a Task for a foreign awaitable.
template <class T>
struct NeedsAdapter {
  [[nodiscard]] bool await_ready() const noexcept { return false; }

  template <class Promise>
    requires(!std::is_void_v<Promise>)
  void await_suspend(std::coroutine_handle<Promise> /*foreign*/) const noexcept {
    static_assert(std::is_void_v<Promise>,
                  "galpi: another library's coroutine cannot await a Task as it is. Write "
                  "`co_await galpi::as_awaitable(task)`, from <galpi/job/as_awaitable.hpp>.");
  }

  [[noreturn]] T await_resume() const noexcept { std::terminate(); }
};

}  // namespace detail

/// Only there to name the remedy, as_awaitable(), when another library's coroutine awaits a Task.
template <class T>
detail::NeedsAdapter<T> operator co_await(const Task<T>& /*task*/) noexcept {
  return {};
}

}  // namespace galpi
