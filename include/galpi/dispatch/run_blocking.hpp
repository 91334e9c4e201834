#pragma once

#include <source_location>
#include <utility>

#include <galpi/dispatch/detail/refusals.hpp>
#include <galpi/dispatch/event_loop.hpp>
#include <galpi/job/owned_scope.hpp>

namespace galpi {

/// The way in from plain code: runs `body` as a root job, blocks until it and its children have
/// completed, and gives its value. Unless `context` has a dispatcher, it runs on the calling
/// thread's EventLoop. Inside a coroutine, it waits as Job::join_blocking() does.
///
/// Threading: callable from any thread. Inside a coroutine, prefer co_await.
/// Throws: the job's error; Cancelled if it was cancelled; Misuse if 1000 calls are nested.
template <Body B>
BodyResult<B> run_blocking(const Context& context, B&& body,
                           std::source_location where = std::source_location::current()) {
  const EventLoop loop;
  CoroutineScope root(supervising, loop.dispatcher() + context, where);
  // Lazy, so that a wait that is refused has dispatched nothing.
  const auto job = root.async(CoroutineStart::lazy, std::forward<B>(body), where);
  job.join_blocking();
  if (job.outcome()->is_cancelled()) throw Cancelled();
  return job.take_completed();
}

template <Body B>
BodyResult<B> run_blocking(B&& body, std::source_location where = std::source_location::current()) {
  return run_blocking({}, std::forward<B>(body), where);
}

using detail::refusals::run_blocking;

}  // namespace galpi
