#pragma once

#include <galpi/job/detail/job_node.hpp>

namespace galpi::detail {

/// Throws Misuse if the calling thread is blocked on `job` or one of its ancestors, and `executor`
/// needs that thread.
void refuse_if_blocked(const Executor& executor, const JobNode& job);

}  // namespace galpi::detail
