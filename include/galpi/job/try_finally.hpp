#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <galpi/core/dropped_work.hpp>
#include <galpi/job/builder_refusals.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/scopes.hpp>

namespace galpi {

namespace detail {

/// A cleanup that is told how the body ended: a callable `(const Result<>&)`, perhaps with a
/// `Scope&` before that.
template <class C>
concept OutcomeCleanup = std::invocable<std::decay_t<C>&, const Result<>&> ||
                         std::invocable<std::decay_t<C>&, Scope&, const Result<>&>;

template <class C>
auto start_cleanup(C& cleanup, Scope& scope, const Result<>& outcome) {
  if constexpr (std::invocable<C&, const Result<>&>) {
    return invoke_as_task(cleanup, outcome);
  } else if constexpr (OutcomeCleanup<C>) {
    return invoke_as_task(cleanup, scope, outcome);
  } else {
    return body_task(cleanup, scope);
  }
}

template <class B>
Task<BodyResult<B>> start_guarded(B& body) {
  if constexpr (ScopedBody<B>) {
    co_return co_await coroutine_scope([&](Scope& scope) { return body_task(body, scope); });
  } else {
    co_return co_await body_task(body);
  }
}

template <class B, class C>
Task<BodyResult<B>> run_try_finally(B body, C cleanup) {
  Result<BodyResult<B>> result = co_await outcome_of(start_guarded(body));
  const Result<> outcome = result.outcome();
  const auto run_cleanup = [&](Scope& scope) { return start_cleanup(cleanup, scope, outcome); };
  refuse_discarded_work<BodyResult<decltype(run_cleanup)>>();
  // The inner scope waits for the cleanup's children. If the outer one did, it would come back
  // through a check, which could replace the outcome.
  const auto cleaned = co_await outcome_of(non_cancellable(coroutine_scope(run_cleanup)));
  if (cleaned.is_failure()) {
    add_suppressed(cleaned.error(), result.error());
    std::rethrow_exception(cleaned.error());
  }
  co_return co_await unwrap(std::move(result));
}

}  // namespace detail

/// Runs `body`, and then `cleanup` however that ended, and carries on as the body did. The cleanup
/// may suspend. One that need not is better written as a destructor. It is a Body, or a callable
/// `([Scope&,] const Result<>&)`, which is told how the body ended.
///
/// Cancellation: the cleanup cannot be cancelled. The body is a scope only if it takes a Scope&.
/// Throws: an error of the cleanup replaces the outcome, with the body's in suppressed_errors().
///   If it replaces a cancellation and is caught, the caller runs on to its next check.
template <Body B, class C>
  requires detail::OutcomeCleanup<C> || Body<C>
Task<BodyResult<B>> try_finally(B&& body, C&& cleanup) {
  detail::check_awaited_bodies<B, C>();
  return detail::run_try_finally<std::decay_t<B>, std::decay_t<C>>(std::forward<B>(body),
                                                                   std::forward<C>(cleanup));
}

using detail::refusals::try_finally;

}  // namespace galpi
