#pragma once

#include <source_location>
#include <utility>

#include <boost/asio/io_context.hpp>

#include <galpi/asio/dispatcher.hpp>
#include <galpi/job/owned_scope.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {
GALPI_API void refuse_nested_run(boost::asio::io_context& context);
GALPI_API void run_until_completed(boost::asio::io_context& context, Scope& root, const Job& job);
}  // namespace detail

/// Runs `body` as a root job on `context`, runs the context until that job has completed, and gives
/// its value. The context can be used again afterwards.
///
/// Cancellation: `context.stop()` cancels the job, and the context runs on until it has unwound.
/// Threading: no other thread may run the context meanwhile.
/// Throws: what one of the context's own handlers throws, which cancels the job first; the job's
///   error; Cancelled if it was cancelled; Misuse from inside a handler of the context.
template <Body B>
BodyResult<B> run_blocking(boost::asio::io_context& context, B&& body,
                           std::source_location where = std::source_location::current()) {
  detail::refuse_nested_run(context);
  CoroutineScope root(supervising, asio_dispatcher(context.get_executor(), AsioThreads::one),
                      where);
  const auto job = root.async(std::forward<B>(body), where);
  detail::run_until_completed(context, root, job);
  if (job.outcome()->is_cancelled()) throw Cancelled();
  return job.take_completed();
}

}  // namespace galpi
