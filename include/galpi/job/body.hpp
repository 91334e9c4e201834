#pragma once

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>

#include <galpi/core/dropped_work.hpp>
#include <galpi/core/task.hpp>
#include <galpi/platform/gcc12_guard.hpp>

namespace galpi {

class CoroutineScope;
class Scope;

namespace detail {

/// Another library's task or awaitable, as a value. The first test is only the cheaper one.
template <class T>
concept ForeignTask = HasAwaitProtocol<T> && !Operation<T> && ForeignAwaitable<T>;

}  // namespace detail

/// Work that is there to be awaited: a Task, an Operation, or another library's awaitable.
template <class T>
concept Suspending =
    detail::is_task<T> || (Operation<T> && std::is_object_v<T>) || detail::ForeignTask<T>;

namespace detail {

/// Names an awaitable that is not Suspending. It gives true for use in a constant expression.
template <class T>
constexpr bool refuse_tied_awaitable() {
  static_assert(!HasAwaitProtocol<T>,
                "galpi: a Task cannot await this, since it is tied to another library's promise "
                "type, so it would never run. Wrap it in an adapter: for an asio::awaitable, "
                "`asio::co_spawn(executor, work(), use_task)`.");
  return true;
}

template <class A>
inline constexpr bool is_task_of_reference = false;
template <template <class...> class Template, class T, class... Rest>
inline constexpr bool is_task_of_reference<Template<T&, Rest...>> = true;

template <class R>
struct ResultOfReturn {
  static_assert(refuse_tied_awaitable<R>());
  using Type = R;
};
template <Suspending R>
struct ResultOfReturn<R> {
  // Many foreign tasks give a reference into their own frame, which goes before it could be read.
  using Type = std::conditional_t<ForeignTask<R> && !is_task_of_reference<R>,
                                  std::remove_cvref_t<AwaitResult<R>>, AwaitResult<R>>;
};

template <class R, class F, class... Args>
Task<R> call_plainly(F& callable, Args... args) {
  co_return std::invoke(callable, std::forward<Args>(args)...);
}

template <class R, class F, class... Args>
Task<R> call_and_await(F& callable, Args... args) {
  // Named, since GCC 12 corrupts an aggregate that is made inside co_await.
  auto awaited = std::invoke(callable, std::forward<Args>(args)...);
  co_return co_await std::move(awaited);
}

template <class A>
Task<typename ResultOfReturn<A>::Type> await_foreign(A awaited) {
  co_return co_await std::move(awaited);
}

// Such checks return `auto`, so that GCC makes them at once, and their errors come first.
template <class B>
constexpr auto require_ownable() {
  static_assert(std::is_constructible_v<std::decay_t<B>, B>,
                "galpi: the builder must own its body, and this one cannot be copied. Pass it with "
                "std::move.");
}

/// Always false. The other mistakes are named by NoBody.
template <class B>
constexpr bool explain_non_body() {
  refuse_tied_awaitable<std::decay_t<B>>();
  return false;
}

/// Each builder that is awaited names the forwarded types of its bodies here.
template <class... Bodies>
constexpr auto check_awaited_bodies() {
  (require_ownable<Bodies>(), ...);
  (refuse_what_gcc12_corrupts<Bodies>(), ...);
}

}  // namespace detail

/// What calling F gives: the result of the Suspending work that it returns, or else just what it
/// returns. Another library's task gives a value, unless it is a task of a reference.
template <class F, class... Args>
using CallResult = typename detail::ResultOfReturn<std::invoke_result_t<F&, Args...>>::Type;

/// Calls a plain or a suspending callable, as a task.
///
/// Lifetime: `callable`, and each argument that is an lvalue, must outlive the task.
template <class F, class... Args>
Task<CallResult<F, Args...>> invoke_as_task(F& callable, Args&&... args) {
  if constexpr (detail::ForeignTask<std::invoke_result_t<F&, Args...>>) {
    return detail::call_and_await<CallResult<F, Args...>, F, Args...>(callable,
                                                                      std::forward<Args>(args)...);
  } else if constexpr (Suspending<std::invoke_result_t<F&, Args...>>) {
    return std::invoke(callable, std::forward<Args>(args)...);
  } else {
    return detail::call_plainly<CallResult<F, Args...>, F, Args...>(callable,
                                                                    std::forward<Args>(args)...);
  }
}

/// A body that is given its own Scope.
template <class B>
concept ScopedBody = !Suspending<std::decay_t<B>> && !std::invocable<std::decay_t<B>&> &&
                     std::invocable<std::decay_t<B>&, Scope&>;

/// What every builder takes: a Task, an Operation such as `delay(1s)`, another library's awaitable,
/// or a callable `()` or `(Scope&)`, which may return any of those. The builder owns it until the
/// job and its children have ended.
template <class B>
concept Body = Suspending<std::decay_t<B>> || std::invocable<std::decay_t<B>&> || ScopedBody<B> ||
               detail::explain_non_body<B>();

/// Turns a body that is not given a Scope into a task.
///
/// Lifetime: a callable must outlive the task; anything else is consumed.
template <Body B>
  requires(!ScopedBody<B>)
auto body_task(B& body) {
  if constexpr (detail::ForeignTask<B>) {
    return detail::await_foreign(std::move(body));
  } else if constexpr (Suspending<B>) {
    return Task<AwaitResult<B>>(std::move(body));
  } else {
    return invoke_as_task(body);
  }
}

/// The same for any body.
template <Body B>
auto body_task(B& body, Scope& scope) {
  if constexpr (ScopedBody<B>) {
    return invoke_as_task(body, scope);
  } else {
    return body_task(body);
  }
}

/// The result of a body.
template <Body B>
using BodyResult = typename decltype(body_task(std::declval<std::decay_t<B>&>(),
                                               std::declval<Scope&>()))::value_type;

}  // namespace galpi
