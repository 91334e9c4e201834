#pragma once

#include <coroutine>
#include <exception>
#include <type_traits>
#include <utility>

namespace galpi::detail {

struct NeedsAdapterTag {};

/// What another library's coroutine finds if it awaits galpi's work as it is: an error that names
/// the remedy. It refuses a handle without a promise type, and so is no ForeignAwaitable.
template <class T>
struct NeedsAdapter : NeedsAdapterTag {
  [[nodiscard]] bool await_ready() const noexcept { return false; }

  template <class Promise>
    requires(!std::is_void_v<Promise>)
  void await_suspend(std::coroutine_handle<Promise> /*foreign*/) const noexcept {
    static_assert(std::is_void_v<Promise>,
                  "galpi: write `co_await galpi::as_awaitable(work)`, from "
                  "<galpi/job/as_awaitable.hpp>. Another library's coroutine cannot await a Task "
                  "or a Deferred as it is.");
  }

  [[noreturn]] T await_resume() const noexcept { std::terminate(); }
};

template <class T>
concept OnlyNamesAdapter =
    std::is_base_of_v<NeedsAdapterTag, decltype(std::declval<T>().operator co_await())>;

}  // namespace galpi::detail
