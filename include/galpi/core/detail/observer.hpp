#pragma once

#include <atomic>
#include <string>

#include <galpi/platform/compiler.hpp>

// What the trace and the watchdog need from the resume loop. debug/ defines these, and so it is
// linked into every program, whether or not that names it.

namespace galpi::detail {

class Coroutine;

GALPI_API extern constinit std::atomic<bool> is_observed;

/// The coroutine is about to be dispatched.
GALPI_API void observe_dispatch(const Coroutine& coroutine) noexcept;

/// Its turn has come. Calls its run_turn().
GALPI_API void observe_run(Coroutine& coroutine) noexcept;

/// dump_coroutines(), for a wait that has to say why it does not end.
[[nodiscard]] GALPI_API std::string dump_for_report();

}  // namespace galpi::detail
