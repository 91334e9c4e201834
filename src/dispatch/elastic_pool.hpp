#pragma once

#include <cstddef>

#include <galpi/core/dispatcher.hpp>

namespace galpi::detail {

/// The pool beneath dispatchers::io(), which has a thread for every piece of work.
[[nodiscard]] const Dispatcher& elastic_pool();

/// How many threads of one pool may be blocked, and have others do their work.
inline constexpr std::size_t most_blocked_threads = 4096;

}  // namespace galpi::detail
