#pragma once

#include <galpi/platform/compiler.hpp>

#include "system.hpp"

#ifdef GALPI_POSIX
#include <pthread.h>
#endif

namespace galpi::detail {

/// Has these called around every fork(), until the calling library is unloaded.
GALPI_PER_LIBRARY inline void call_around_fork([[maybe_unused]] void (*before)(),
                                               [[maybe_unused]] void (*in_parent)(),
                                               [[maybe_unused]] void (*in_child)()) noexcept {
#ifdef GALPI_POSIX
  pthread_atfork(before, in_parent, in_child);
#endif
}

}  // namespace galpi::detail
