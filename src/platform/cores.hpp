#pragma once

#include <cstddef>

namespace galpi::detail {

/// By the affinity of the process's main thread, and the quotas of its cgroups. At least 1.
[[nodiscard]] std::size_t cores_of_process();

/// A thread inherits the affinity of whichever started it. This gives it that of the process.
void use_cores_of_process() noexcept;

}  // namespace galpi::detail
