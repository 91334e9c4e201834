#pragma once

#include <galpi/platform/refused.hpp>

namespace galpi::detail {

namespace refusals {

struct MutexRefusals {
  template <class = void>
  void unlock() GALPI_REFUSED(
      "galpi: write `auto guard = co_await mutex.lock();`, with no std::lock_guard. The guard "
      "unlocks when it is destroyed, or at guard.release().");
};

}  // namespace refusals

using refusals::MutexRefusals;

}  // namespace galpi::detail
