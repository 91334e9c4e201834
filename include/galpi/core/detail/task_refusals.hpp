#pragma once

#include <coroutine>
#include <type_traits>

#include <galpi/core/dropped_work.hpp>
#include <galpi/core/refused_uses.hpp>
#include <galpi/platform/refused.hpp>
#include <galpi/support/parameters.hpp>

namespace galpi::detail {

namespace refusals {

template <class T>
struct TaskRefusals : NotYetAValue<T> {
  void get() const GALPI_REFUSED(
      "galpi: write `co_await task` for its value, or outside a coroutine "
      "`run_blocking(std::move(task))`.");
  void await() const GALPI_REFUSED(
      "galpi: write `co_await task`. Only a Deferred, which scope.async() gives, has await().");
};

struct NoYield {
  template <class Element>
  NoYield(const Element& /*element*/) GALPI_REFUSED(
      "galpi: a Task cannot co_yield. Return an AsyncGenerator<T>, or in a flow write "
      "`co_await out.emit(element)`.");
};

struct RefusedAwaiter : std::suspend_never {
  static Refused await_resume();
};

}  // namespace refusals

using refusals::TaskRefusals;

template <class>
inline constexpr bool can_await = false;

/// Says what to write in place of `co_await object`. The types of later layers are known by their
/// members.
template <class T>
constexpr void refuse_to_await() {
  if constexpr (requires(T& deferred) { deferred.await(); }) {
    static_assert(can_await<T>, "galpi: for a Deferred write `co_await deferred.await()`.");
  } else if constexpr (requires(T& job) { job.join().resume(); }) {
    static_assert(can_await<T>, "galpi: for a Job write `co_await job.join()`.");
  } else if constexpr (requires(T& scope) { scope.job().join(); }) {
    static_assert(can_await<T>,
                  "galpi: a scope waits for its children by itself. To wait for some here, launch "
                  "them inside `co_await coroutine_scope(body)`, or join their Jobs.");
  } else if constexpr (std::is_base_of_v<FlowTag, T>) {
    static_assert(can_await<T>,
                  "galpi: end a flow in a terminal, and put parentheses round it all, as in "
                  "`co_await (flow | flows::collect(action))`.");
  } else if constexpr (requires(T& channel) { channel.is_closed_for_receive(); }) {
    static_assert(can_await<T>, "galpi: for a channel write `co_await channel.receive()`.");
  } else if constexpr (requires(T& generator) { generator.next().resume(); }) {
    static_assert(can_await<T>, "galpi: for an AsyncGenerator write `co_await generator.next()`.");
  } else if constexpr (requires(T& mutex) { mutex.lock().resume(); }) {
    static_assert(can_await<T>, "galpi: for a mutex write `auto guard = co_await mutex.lock()`.");
  } else if constexpr (requires(T& semaphore) { semaphore.acquire().resume(); }) {
    static_assert(can_await<T>,
                  "galpi: for a Semaphore write `auto permit = co_await semaphore.acquire()`.");
  } else if constexpr (requires(T& event) { event.wait().resume(); }) {
    static_assert(can_await<T>, "galpi: for an Event or a Latch write `co_await event.wait()`.");
  } else if constexpr (requires(T& future) { future.wait(), future.get(); }) {
    static_assert(can_await<T>,
                  "galpi: a std::future can only block. Write "
                  "`co_await with_context(dispatchers::io(), [&] { return future.get(); })`.");
  } else if constexpr (requires { typename T::period; } || requires { T::forever(); }) {
    static_assert(can_await<T>, "galpi: to wait for a time write `co_await delay(length)`.");
  } else if constexpr (std::is_function_v<T> || HasOneCall<T>) {
    static_assert(can_await<T>,
                  "galpi: a function cannot be awaited. Call it, as in `co_await work()`, or for a "
                  "lambda write `co_await coroutine_scope(lambda)`.");
  } else if constexpr (requires(T& tasks) {
                         requires LazyCoroutine<std::remove_cvref_t<decltype(*tasks.begin())>>;
                       }) {
    static_assert(can_await<T>, "galpi: for a range of tasks write `co_await when_all(tasks)`.");
  } else if constexpr (HasAwaitProtocol<T>) {
    static_assert(can_await<T>,
                  "galpi: a Task cannot await this, since it is tied to another library's promise "
                  "type. Wrap it in an adapter: for an asio::awaitable, "
                  "`asio::co_spawn(executor, work(), use_task)`.");
  } else {
    static_assert(can_await<T>,
                  "galpi: this is no Task, wait or awaitable. If it is the result of a plain "
                  "function, such as try_send(), remove the co_await.");
  }
}

}  // namespace galpi::detail
