// A file of its own, so that a new hash compiles nothing else again.

#include "source_hash.hpp"

const std::uint64_t galpi::detail::source_hash = GALPI_SOURCE_HASH;
