#pragma once

#include <galpi/core/task.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// Waits until a read from the POSIX descriptor `fd` would not block, as poll() reports it: there
/// is data, also from earlier, or an end of file, a hang-up or an error. A regular file is always
/// ready. Any number of coroutines may wait on one descriptor, whose blocking mode is left alone.
///
/// Cancellation: checks first, and ends the wait at once. It reads nothing, so nothing is lost.
/// Threading: callable on any dispatcher. On an Asio dispatcher it uses that context, and counts as
///   its work. All other waits share one thread of io(), which is taken only while there are any.
/// Lifetime: `fd` stays the caller's. A pending wait keeps the file open, so cancel it when you
///   close `fd`. Between waits the number may be closed and used again.
/// Throws: std::system_error if `fd` is not open for reading, or if the process has no descriptor
///   or thread to spare for the wait.
[[nodiscard]] GALPI_API Task<> wait_readable(int fd);

/// As wait_readable(), until a write would not block. That includes the end of a connect().
[[nodiscard]] GALPI_API Task<> wait_writable(int fd);

}  // namespace galpi
