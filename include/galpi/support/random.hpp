#pragma once

#include <cstdint>

namespace galpi::detail {

/// The calling thread's next pseudo-random number: for fairness and jitter, not for secrets.
[[nodiscard]] std::uint64_t thread_random() noexcept;

/// Makes this thread's numbers repeatable.
void seed_thread_random(std::uint64_t seed) noexcept;

}  // namespace galpi::detail
