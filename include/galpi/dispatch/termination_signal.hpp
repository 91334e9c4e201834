#pragma once

#include <source_location>
#include <type_traits>
#include <utility>

#include <galpi/core/task.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/time/timeout.hpp>

namespace galpi {

/// A task that waits for SIGINT (Ctrl-C) or SIGTERM, and gives its number. They are caught from
/// this call on, even before the task is awaited, and every such task gets the signal. Once the
/// last has ended they have their earlier effect again, so that a second one ends a shutdown that
/// hangs. Until then, another handler of theirs, such as an asio::signal_set, is not called.
///
/// Cancellation: cancellable.
/// Threading: the caller may be on any dispatcher. The wait takes a thread of its own.
/// Throws: std::system_error if the signals cannot be caught.
GALPI_API Task<int> await_termination_signal();

namespace detail {

/// Starts `work`, a lazy child of `scope`, beside a child that cancels it when `signal` ends.
///
/// Lifetime: `has_come` must outlive the scope, and is read only after it.
GALPI_API void start_until_signal(Scope& scope, const Job& work, Task<int> signal, bool& has_come,
                                  std::source_location where);

template <class Answer, class B>
Task<Answer> run_until_signal(Task<int> signal, B body, std::source_location where) {
  Deferred<BodyResult<B>> work;
  bool has_come = false;
  co_await coroutine_scope([&](Scope& scope) {
    work = scope.async(CoroutineStart::lazy, std::move(body), where);
    start_until_signal(scope, work, std::move(signal), has_come, where);
  });
  if (has_come && work.is_cancelled()) co_return Answer{};
  if constexpr (std::is_void_v<BodyResult<B>>) {
    work.take_completed();
    co_return true;
  } else {
    co_return work.take_completed();
  }
}

}  // namespace detail

/// Runs `body` in a child, and cancels it on SIGINT (Ctrl-C) or SIGTERM. As with_timeout_or_null
/// does, it gives a std::optional that is empty if the body was cut short, or for a body with no
/// value, false. The signals are caught as by await_termination_signal(), so a second one ends a
/// program whose cleanup hangs.
///
/// Cancellation: cancels the body, and waits for it.
/// Threading: the signal cancels the body even if that keeps its dispatcher busy. A real thread
///   waits for the signal, so in a test the virtual clock may run on while this call ends.
/// Throws: the body's error, also one from its cleanup; Abandoned if the body cancels itself;
///   std::system_error if the signals cannot be caught.
template <Body B, class Answer = typename detail::InTime<BodyResult<B>>::Type>
[[nodiscard]] Task<Answer> until_termination_signal(
    B&& body, std::source_location where = std::source_location::current()) {
  detail::check_awaited_bodies<B>();
  return detail::run_until_signal<Answer, std::decay_t<B>>(await_termination_signal(),
                                                           std::forward<B>(body), where);
}

}  // namespace galpi
