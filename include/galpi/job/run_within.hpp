#pragma once

#include <galpi/core/context.hpp>
#include <galpi/core/task.hpp>
#include <galpi/job/scope.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// Runs `body` at once, as if `outer` had called it. `outer` is the caller's own job, or one that
/// awaits the caller through scopes. This is for flow operators: the upstream calls the downstream,
/// but must not lend it its job or its context.
///
/// The body has the context of `outer`, and current_job() gives `outer`. If `extra` is not empty,
/// that is added to the context, and the body is a scope of its own.
///
/// Cancellation: only that of `outer` reaches the body, and not that of the scopes in between. It
///   makes no check, so the caller carries on if the body has returned and has lost no child.
/// Throws: the first error of the body or a child; Misuse if `outer` does not await the caller.
GALPI_API Task<> run_within(const Scope& outer, Context extra, Task<> body);

}  // namespace galpi
