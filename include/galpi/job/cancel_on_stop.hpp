#pragma once

#include <galpi/job/job.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/stop_token.hpp>

namespace galpi {

/// Cancels `job` when a stop is requested of `token`, inside that request; at once if one has been.
/// The job is kept, and the token watched, until the job has completed. It is the converse of
/// stop_token_of().
///
/// Threading: callable from any thread.
GALPI_API void cancel_on_stop(const Job& job, const stop_token& token);

}  // namespace galpi
