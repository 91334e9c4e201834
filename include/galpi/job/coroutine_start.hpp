#pragma once

#include <cstdint>

namespace galpi {

/// When a launched coroutine begins.
enum class CoroutineStart : std::uint8_t {
  dispatched,    ///< Through its dispatcher, unless it is cancelled first. Kotlin's DEFAULT.
  lazy,          ///< The same, but only once start(), join() or await() is called.
  atomic,        ///< Through its dispatcher, even if it is cancelled first.
  undispatched,  ///< Inside the call, up to its first suspension, even if it is cancelled.
};

}  // namespace galpi
