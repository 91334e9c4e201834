#pragma once

#include <galpi/job/job.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// Whether the coroutine with that Caller::id(), or a scope that it awaits, is suspended until
/// `job` has completed: in join() or await(), or while it unwinds, for a child that may use its
/// locals. It lets a wait that cannot be cancelled find out that it would never end.
///
/// Threading: callable from any thread. That coroutine need not be alive.
[[nodiscard]] GALPI_API bool is_awaited_by(const Job& job, const void* id);

}  // namespace galpi
