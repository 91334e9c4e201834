#pragma once

#include <source_location>

namespace galpi::detail {

/// False for a place that is unknown, or in galpi itself, which a message leaves out.
[[nodiscard]] bool is_user_code(const std::source_location& place) noexcept;

/// From an Operation's resume(): the innermost co_await in users' code that is waiting for it.
/// Line 0 if there is none.
[[nodiscard]] std::source_location awaiting_user_code() noexcept;

}  // namespace galpi::detail
