#pragma once

#include <concepts>
#include <coroutine>
#include <type_traits>
#include <utility>

#include <galpi/core/detail/needs_adapter.hpp>

// Work that is only destroyed never runs. So wherever galpi discards what a user's callable gives,
// it names that type to one of the two functions at the end.

namespace galpi {
class Caller;
}

namespace galpi::detail {

struct FlowTag {};

template <class T>
concept HasCoAwaitOperator =
    (requires { std::declval<T>().operator co_await(); } && !OnlyNamesAdapter<T>) ||
    requires { operator co_await(std::declval<T>()); };

/// Some coroutine can await a T, though perhaps no Task.
template <class T>
concept HasAwaitProtocol = std::is_class_v<T> && (HasCoAwaitOperator<T> ||
                                                  requires(T& awaiter) { awaiter.await_ready(); });

/// As Operation, which is of a later layer.
template <class T>
concept HasOperationProtocol = requires(T& operation, Caller& caller) {
  { operation.suspend(caller) } -> std::same_as<bool>;
  operation.resume();
};

/// The result of a coroutine that has not begun when its call returns, such as a Task or a
/// generator.
template <class T>
concept LazyCoroutine = requires(typename std::coroutine_traits<T>::promise_type& promise) {
  requires !std::derived_from<decltype(promise.initial_suspend()), std::suspend_never>;
};

/// Does nothing, or stops half way, unless it is awaited, collected or iterated. A Job, a Deferred
/// and a std::future run by themselves, and what a reference refers to has an owner.
template <class T>
concept PendingWork = std::is_class_v<T> && (std::is_base_of_v<FlowTag, T> || LazyCoroutine<T> ||
                                             HasOperationProtocol<T> || HasAwaitProtocol<T>);

/// For the result of a callable that is called where nothing can suspend.
template <class R>
constexpr auto refuse_suspending_callback() {
  static_assert(!PendingWork<std::remove_cv_t<R>>,
                "galpi: this callback cannot suspend, so the task, operation or flow that it "
                "returns would never run. Make it a plain function that launches the work in a "
                "scope, as in `scope.launch(work())`.");
}

/// For the value of a body or an action, after it has been awaited, if nobody takes that.
template <class Value>
constexpr auto refuse_discarded_work() {
  static_assert(!PendingWork<std::remove_cv_t<Value>>,
                "galpi: nobody takes this callable's value, so the flow, generator or task that it "
                "gives would never run. End a flow in a terminal, as in `flow | flows::collect()`, "
                "or pass it to emit_all(); iterate over a generator; co_await a task.");
}

}  // namespace galpi::detail
