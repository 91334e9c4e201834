#pragma once

#include <exception>

namespace galpi::detail {

/// Tells `error` from all others that are alive.
[[nodiscard]] const void* address_of_exception(const std::exception_ptr& error) noexcept;

/// In the `catch` of `error`: false if it is known to come from a `throw` of a new object, and not
/// from std::rethrow_exception.
[[nodiscard]] bool may_have_been_rethrown(const std::exception_ptr& error) noexcept;

}  // namespace galpi::detail
