#pragma once

#include <string>

#include <galpi/core/task.hpp>

#include "platform/asio/descriptors.hpp"

namespace galpi::detail {

/// wait_readable() or wait_writable(). Dumps show `purpose`, unless it is null.
[[nodiscard]] Task<> wait_until_ready(int fd, IoDirection direction,
                                      const std::string* purpose = nullptr);

}  // namespace galpi::detail
