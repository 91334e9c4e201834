#pragma once

#include <cstdint>

namespace galpi::detail {

// A program and its plug-ins may each link a copy of galpi. This is how the copies find each other.
// They export no symbol, so each marks its library with the place of a variable.

/// Calls `choose(found)` under a lock that all copies share. `found` is what one of them with the
/// same `layout` and C++ runtime has published, or null. This copy then publishes the result.
void meet_other_copies(std::uint64_t layout, void* (*choose)(void* found) noexcept) noexcept;

}  // namespace galpi::detail
