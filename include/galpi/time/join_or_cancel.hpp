#pragma once

#include <galpi/core/duration.hpp>
#include <galpi/core/task.hpp>
#include <galpi/job/job.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// Gives `job` the time `grace` to complete, then cancels it, and waits for it either way. Gives
/// true if it completed in that time.
///
/// Cancellation: cancellable, without cancelling the job.
GALPI_API Task<bool> join_or_cancel(Job job, Duration grace);

}  // namespace galpi
