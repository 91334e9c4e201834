#pragma once

#include <galpi/core/dispatcher.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// Where dispatchers::cpu(), io() and main() come from: the runtime, or a test in virtual time.
class GALPI_API StandardDispatchers {
 public:
  StandardDispatchers(const StandardDispatchers&) = delete;
  StandardDispatchers& operator=(const StandardDispatchers&) = delete;

  /// The calling thread's.
  [[nodiscard]] static StandardDispatchers& current() noexcept;

  /// Makes `dispatchers` the calling thread's, and returns what they replace. Null is the runtime.
  static StandardDispatchers* exchange_current(StandardDispatchers* dispatchers) noexcept;

  [[nodiscard]] virtual Dispatcher cpu() = 0;
  [[nodiscard]] virtual Dispatcher io() = 0;
  [[nodiscard]] virtual Dispatcher main() = 0;

  /// cpu(), but its threads start with its first coroutine. A static object may want it.
  [[nodiscard]] virtual Dispatcher cpu_without_starting() { return cpu(); }

 protected:
  StandardDispatchers() = default;
  ~StandardDispatchers() = default;
};

}  // namespace galpi::detail
