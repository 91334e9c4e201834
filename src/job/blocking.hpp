#pragma once

#include <galpi/job/detail/job_node.hpp>

namespace galpi::detail {

/// Throws Misuse if the calling thread is blocked on `job` or one of its ancestors, and `executor`
/// needs that thread.
void refuse_if_blocked(const Executor& executor, const JobNode& job);

/// The job that the calling thread's innermost blocking call waits for, or null.
[[nodiscard]] JobNode* job_blocked_on() noexcept;

/// Whether `job` is unfinished, and keeps another time than the calling thread's loop does.
[[nodiscard]] bool runs_elsewhere(JobNode& job) noexcept;

}  // namespace galpi::detail
