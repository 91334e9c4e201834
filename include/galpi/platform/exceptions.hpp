#pragma once

#include <coroutine>
#include <string>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// The exceptions that a thread is handling, and the number that are unwinding its stack.
struct ExceptionState {
  void* caught = nullptr;
  unsigned uncaught = 0;
};

/// Whether thread_exception_state() is the C++ runtime's own, so that changing it has an effect.
/// Otherwise it is always empty.
[[nodiscard]] GALPI_API bool can_change_exception_state() noexcept;

[[nodiscard]] GALPI_API ExceptionState& thread_exception_state() noexcept;

/// Destroys `frame` with std::uncaught_exceptions() raised by one. `state` is the thread's.
GALPI_API void destroy_as_failed(std::coroutine_handle<> frame, ExceptionState& state) noexcept;

/// In a `catch`: the name of the exception's type, or "unknown".
[[nodiscard]] GALPI_API std::string name_of_current_exception();

}  // namespace galpi::detail
