#pragma once

#include <galpi/core/task.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// A task that waits for SIGINT (Ctrl-C) or SIGTERM, and gives its number. They are caught from
/// this call on, even before the task is awaited, and every such task gets the signal. Once the
/// last has ended they have their earlier effect again, so that a second one ends a shutdown that
/// hangs. Until then, another handler of theirs, such as an asio::signal_set, is not called.
///
/// Cancellation: cancellable.
/// Threading: the caller may be on any dispatcher. The wait takes a thread of its own.
/// Throws: std::system_error if the signals cannot be caught.
GALPI_API Task<int> await_termination_signal();

}  // namespace galpi
