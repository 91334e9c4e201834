#pragma once

#include <optional>
#include <utility>

#include <galpi/core/detail/free_coroutine.hpp>

namespace galpi {

/// Starts `task` in the context of `completion`, through its dispatcher or else unconfined, and
/// resumes `completion` with the result. This is the primitive beneath the builders: the coroutine
/// has no job, so nothing cancels it and nothing waits for it.
///
/// Threading: callable from any thread.
template <class T>
void start_coroutine(Task<T> task, Continuation<T> completion) {
  (new detail::FreeCoroutine<T>(std::move(task), std::move(completion)))->start_dispatched();
}

/// The same, but runs `task` right here up to its first suspension. If it has ended by the time
/// this returns, its result is returned, and `completion` is left for the caller to resume or
/// drop. No result stands for Kotlin's COROUTINE_SUSPENDED.
///
/// Threading: callable from any thread.
template <class T>
[[nodiscard]] std::optional<Result<T>> start_coroutine_unintercepted_or_return(
    Task<T> task, Continuation<T> completion) {
  return (new detail::FreeCoroutine<T>(std::move(task), std::move(completion)))->start_here();
}

}  // namespace galpi
