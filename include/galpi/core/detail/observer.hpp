#pragma once

#include <atomic>

// What the trace and the watchdog need from the resume loop. debug/ defines these, and so it is
// linked into every program, whether or not that names it.

namespace galpi::detail {

class Coroutine;

extern constinit std::atomic<bool> is_observed;

/// The coroutine is about to be dispatched.
void observe_dispatch(const Coroutine& coroutine) noexcept;

/// Its turn has come. Calls its run_here().
void observe_run(Coroutine& coroutine) noexcept;

}  // namespace galpi::detail
