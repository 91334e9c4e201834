#pragma once

#include <atomic>

#include <galpi/platform/compiler.hpp>

namespace galpi {
class Caller;
class Dispatcher;
}  // namespace galpi

namespace galpi::detail {

/// What a test in virtual time puts in place of the standard dispatchers.
struct StandIns {
  const Dispatcher& cpu;
  const Dispatcher& io;
  const Dispatcher& main;
};

/// The calling thread's, or null.
[[nodiscard]] GALPI_API const StandIns*& stand_ins() noexcept;

}  // namespace galpi::detail
