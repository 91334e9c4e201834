#pragma once

#include <type_traits>
#include <utility>

#include <galpi/job/builder_refusals.hpp>
#include <galpi/job/detail/scope_call.hpp>

// Each of these gives an Operation, which also converts to a Task. It is a ReturnableOperation if
// the body is returnable, and a value that the caller does not get then goes back.

namespace galpi {

namespace detail {

template <class B>
auto make_scope(ScopeKind kind, Context extra, B&& body) {
  check_awaited_bodies<B>();
  return ScopeCall<std::decay_t<B>>(kind, std::move(extra), std::forward<B>(body));
}

}  // namespace detail

/// Runs `body` at once as a child job, waits for it and all that it launches, and gives its value.
///
/// Cancellation: cancelling the caller cancels the scope, and the caller still waits for it. If the
///   scope ends cancelled, the caller unwinds. One exception: after Job::time_out(), a body that
///   still returns gives its value, unless that call cancelled a child or the caller is cancelled.
/// Throws: the first error of the body or a child, with later ones in suppressed_errors().
template <Body B>
[[nodiscard]] auto coroutine_scope(B&& body) {
  return detail::make_scope(detail::ScopeKind::plain, {}, std::forward<B>(body));
}

/// As coroutine_scope, but a child's error fails neither the scope nor its siblings. That of a
/// launch goes to the nearest CoroutineExceptionHandler, and that of an async to its await().
template <Body B>
[[nodiscard]] auto supervisor_scope(B&& body) {
  return detail::make_scope(detail::ScopeKind::supervisor, {}, std::forward<B>(body));
}

/// As coroutine_scope, with `context` added to the caller's. If that changes the dispatcher, the
/// body runs there, and the caller comes back on its own.
///
/// Cancellation: checks first, and again after a change of dispatcher, which loses the value or
/// gives
///   it back.
/// Throws: also Abandoned, if the other dispatcher has closed.
template <Body B>
[[nodiscard]] auto with_context(Context context, B&& body) {
  return detail::make_scope(detail::ScopeKind::with_context, std::move(context),
                            std::forward<B>(body));
}

/// As coroutine_scope, but the caller's cancellation does not reach it: for cleanup that suspends.
template <Body B>
[[nodiscard]] auto non_cancellable(B&& body) {
  return detail::make_scope(detail::ScopeKind::non_cancellable, {}, std::forward<B>(body));
}

/// Gives `value`, which was taken from `deferred`, back to the operation that was its body. With
/// any other body it does nothing.
template <class T>
void give_back(const Deferred<T>& deferred, std::type_identity_t<T>&& value) noexcept {
  static_cast<detail::ValueJob<T>&>(node_of(deferred)).give_back(std::move(value));
}

using detail::refusals::coroutine_scope;
using detail::refusals::non_cancellable;
using detail::refusals::supervisor_scope;
using detail::refusals::with_context;

}  // namespace galpi
