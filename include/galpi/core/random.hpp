#pragma once

#include <cstdint>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// The calling thread's next pseudo-random number: for fairness and jitter, not for secrets.
[[nodiscard]] GALPI_API std::uint64_t thread_random() noexcept;

/// Makes this thread's numbers repeatable.
GALPI_API void seed_thread_random(std::uint64_t seed) noexcept;

}  // namespace galpi::detail
