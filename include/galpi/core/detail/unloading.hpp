#pragma once

#include <utility>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// Has galpi's queues and threads let go of the jobs that have ended.
GALPI_API void before_library_goes() noexcept;

// A job tells whoever waits for it before its thread has left the code that destroys it. That code
// is in the library that launched the job, which may be a plug-in on a galpi that stays loaded.
GALPI_AFTER_UNLOADING_ANY_LIBRARY inline void on_unloading_this_library() noexcept {
  static constinit bool has_waited = false;  // Each source file adds a call.
  if (!std::exchange(has_waited, true)) before_library_goes();
}

}  // namespace galpi::detail
