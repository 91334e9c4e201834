#pragma once

#include <exception>
#include <source_location>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <galpi/platform/compiler.hpp>

namespace galpi {

/// Cancellation, as code with a stack of its own meets it: run_blocking, Job::ensure_active, a
/// fiber. It is no std::exception, so that ordinary handlers let it by. When it leaves a task, the
/// task's callers are unwound as cancelled.
class GALPI_EXCEPTION Cancelled final {};

/// What was waited for has been cancelled, or can never come. The message ends with the line that
/// was waiting.
class GALPI_EXCEPTION Abandoned : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// For an Operation's resume(), when what it has waited for was cancelled.
///
/// Throws: Abandoned(what), or Cancelled if the awaiting job is cancelled too, or is about to be:
///   a cancellation reaches siblings one by one, and the first may end on another thread meanwhile.
[[noreturn]] GALPI_API void throw_abandoned(const char* what);

/// The same, and the message ends with the `reason` of the cancellation unless that is empty.
[[noreturn]] GALPI_API void throw_abandoned(const char* what, std::string_view reason);

namespace detail {
/// The first half of throw_abandoned().
GALPI_API void throw_if_cancelled_too();
/// `awaited_at` is left out of the message unless it is in users' code.
[[nodiscard]] GALPI_API Abandoned make_abandoned(const char* what, std::string_view reason,
                                                 std::source_location awaited_at = {});
[[nodiscard]] std::string describe_with_calls(const std::exception_ptr& error,
                                              std::span<const std::source_location> calls);
}  // namespace detail

/// A rule of the API was broken. The message names the rule and the remedy.
class GALPI_EXCEPTION Misuse : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// Stands for an exception of another language, such as a Rust panic or a LuaJIT error, which C++
/// can catch but cannot keep.
class GALPI_EXCEPTION ForeignException : public std::runtime_error {
 public:
  ForeignException() : std::runtime_error("an exception of another language was thrown") {}
};

/// In a `catch`: std::current_exception(), or a ForeignException where that gives null.
[[nodiscard]] GALPI_API std::exception_ptr current_error() noexcept;

/// Adds `later` to the suppressed_errors() of `first`, for the calling coroutine and whoever gets
/// `first` from it. Repeats are ignored.
///
/// Threading: callable from any thread.
GALPI_API void add_suppressed(const std::exception_ptr& first,
                              const std::exception_ptr& later) noexcept;

/// The errors that came after `error`, oldest first: those of siblings and cleanups that also
/// failed. They belong to the failure, and not to the exception object, which jobs may share.
///
/// Lifetime: ask in the coroutine, handler or thread that got the error. It remembers the last 16
///   errors that have any. A Result keeps them for good, and takes them anywhere.
[[nodiscard]] GALPI_API std::vector<std::exception_ptr> suppressed_errors(
    const std::exception_ptr& error);

/// The type and message of `error`, then a line for each of its suppressed_errors(). Inside a
/// CoroutineExceptionHandler, it also lists the calls that the handler's error has left.
[[nodiscard]] GALPI_API std::string describe_error(const std::exception_ptr& error);

/// Names a misuse on standard error and aborts, for places that cannot throw Misuse.
[[noreturn]] GALPI_API void abort_on_misuse(std::string_view message) noexcept;

}  // namespace galpi
