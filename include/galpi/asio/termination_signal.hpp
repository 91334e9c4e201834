#pragma once

#include <galpi/core/task.hpp>

namespace galpi {

/// A task that waits for SIGINT (Ctrl-C) or SIGTERM, and gives its number. They are caught from
/// this call on, even before the task is awaited. Once it has ended they have their default effect
/// again, so that a second one ends a shutdown that hangs.
///
/// Cancellation: cancellable.
/// Threading: the caller may be on any dispatcher, and needs no Asio context. The wait takes a
///   thread of its own.
/// Throws: boost::system::system_error if the signals cannot be caught.
Task<int> await_termination_signal();

}  // namespace galpi
