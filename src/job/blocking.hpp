#pragma once

#include <source_location>
#include <vector>

#include <galpi/core/blocked_thread.hpp>
#include <galpi/job/detail/job_node.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

using Jobs = std::vector<Ref<JobNode>>;

/// Blocks until `job` has completed.
///
/// Throws: Misuse if calls nest too deep; what the thread's loop throws.
void block_on(JobNode& job, BlockingCause cause);

/// The same for several, which the thread serves side by side. Reports name the place `where`.
void block_on_all(const Jobs& jobs, BlockingCause cause, std::source_location where);

/// Does what a destructor that blocks on `jobs` would do first, and returns.
void serve_once(const Jobs& jobs);

/// Those that lie on the calling thread's stack, innermost first.
[[nodiscard]] Jobs jobs_running_here();

/// The jobs under `root` that the calling code runs inside, with their ancestors up to `root`.
[[nodiscard]] std::vector<JobNode*> jobs_beneath_caller(const JobNode& root);

/// A job is about to use `executor`, or to depend on `work`. A thread that waits by running its
/// loop learns here that this is not enough.
void notice_executor(Executor& executor);
void notice_thread_work(ThreadWork& work) noexcept;

/// The running coroutine has launched `job` in another's scope, or listens to it. A thread that is
/// blocked on that coroutine then waits for `job` too.
void notice_dependency(JobNode& job) noexcept;

/// The job that the calling thread's innermost blocking call waits for, or null.
[[nodiscard]] GALPI_API JobNode* job_blocked_on() noexcept;

/// Tells the Cleanups that is collecting on this thread, if any.
void note_cleanup(JobNode& job) noexcept;

}  // namespace galpi::detail
