#pragma once

#include <string>

#include <galpi/core/duration.hpp>
#include <galpi/core/task.hpp>

#include "platform/asio/descriptors.hpp"

namespace galpi::detail {

/// As wait_readable() or wait_writable(), for a descriptor of galpi's own, which needs no
/// duplicate. Dumps show `purpose`. A test counts the real time that it gives the wait from
/// `began`.
///
/// Lifetime: `fd` must stay open until the wait has ended, and is waited for in one direction only.
[[nodiscard]] Task<> wait_for_own_descriptor(int fd, IoDirection direction,
                                             const std::string& purpose, Instant began);

}  // namespace galpi::detail
