#pragma once

#include <boost/asio/any_io_executor.hpp>

#include <galpi/core/duration.hpp>
#include <galpi/core/task.hpp>
#include <galpi/job/job.hpp>

namespace galpi {

/// A task that waits for SIGINT or SIGTERM, and gives its number. They are caught from this call
/// on, even before the task is awaited. Once it has ended they have their default effect again, so
/// that a second one ends a shutdown that hangs.
///
/// Cancellation: cancellable.
/// Lifetime: the task must not outlive the executor's context.
Task<int> await_termination_signal(const boost::asio::any_io_executor& executor);

/// Gives `job` the time `grace` to complete, then cancels it, and waits for it either way. Gives
/// true if it completed in that time.
///
/// Cancellation: cancellable, without cancelling the job.
Task<bool> join_or_cancel(Job job, Duration grace);

}  // namespace galpi
