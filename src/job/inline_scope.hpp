#pragma once

#include <galpi/job/detail/job_node.hpp>

// A with_context to an unconfined or immediate dispatcher may end inside the call that dispatches
// it. Its caller has then never left its thread, and goes on without a dispatch, as in Kotlin.

namespace galpi::detail {

/// For a scope that has completed. Returns true if such a call, beneath this code, will run
/// `caller`.
[[nodiscard]] bool leave_caller_to_inline_entry(const JobNode& scope, Coroutine& caller) noexcept;

/// The thread is about to block, perhaps on one of those callers, so they are dispatched after all.
void give_up_inline_entries() noexcept;

}  // namespace galpi::detail
