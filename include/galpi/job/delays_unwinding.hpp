#pragma once

#include <galpi/job/job.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// Whether the coroutine with that Caller::id(), or a scope that it awaits, cannot unwind until
/// `job` has completed, since that cancelled child may use its locals. A wait that cannot be
/// cancelled can thus find out that those locals would never be released.
///
/// Threading: callable from any thread. That coroutine need not be alive.
[[nodiscard]] GALPI_API bool delays_unwinding_of(const Job& job, const void* id);

/// The Caller::id() of the coroutine that the calling code is part of, or null in plain code.
[[nodiscard]] GALPI_API const void* running_caller_id() noexcept;

/// The same, but inside scopes it is that of the coroutine which awaits the outermost of them.
[[nodiscard]] GALPI_API const void* outermost_caller_id() noexcept;

}  // namespace galpi
