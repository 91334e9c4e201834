#pragma once

#include "awaited_work.hpp"

// The last resort of a blocked thread whose job depends on a coroutine that it does not wait for.

namespace galpi::detail {

/// Every job that has no parent.
[[nodiscard]] Jobs all_root_jobs();

/// The unfinished jobs that some blocked thread has turned out to depend on, such as a logger to
/// which cleanups send. Waits after the first need not stall to find that out.
[[nodiscard]] Jobs known_helpers();

/// Runs the jobs under `roots` that are ready, until there is news of the awaited one. Returns true
/// if any has run.
bool run_outsiders(AwaitedWork& work, Jobs roots);

}  // namespace galpi::detail
