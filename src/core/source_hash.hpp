#pragma once

#include <cstdint>

namespace galpi::detail {

/// Of galpi's own sources. Two copies share their state only if they were built from the same.
extern const std::uint64_t source_hash;

}  // namespace galpi::detail
