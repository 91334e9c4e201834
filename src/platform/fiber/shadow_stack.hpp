#pragma once

#include <cstddef>

#include "stack_memory.hpp"

namespace galpi::detail {

// A shadow stack is the processor's own copy of the return addresses, against which it checks each
// return: Intel's CET, and Arm's Guarded Control Stack.

/// Whether Boost.Context was built to switch them. If so, its instructions are illegal on a thread
/// that has none. If not, the first return after a switch faults on a thread that has one.
[[nodiscard]] bool boost_switches_shadow_stacks() noexcept;

/// It makes no system call.
[[nodiscard]] bool thread_has_shadow_stack() noexcept;

/// One that can be switched to, once. Empty, with errno set, if there is none. It is freed by
/// unmap_stack_memory().
[[nodiscard]] Pages map_shadow_stack(std::size_t size) noexcept;

/// Leaves the end of `shadow` where Boost's make_fcontext looks for it.
void pass_shadow_stack_to_boost(Pages shadow, std::byte* stack_top) noexcept;

}  // namespace galpi::detail
