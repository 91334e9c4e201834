#pragma once

#include <cstddef>
#include <stdexcept>

#include <galpi/platform/compiler.hpp>

namespace galpi {

/// A stack's size is rounded up to a power of two, and to 64 KiB. Only the pages that are touched
/// take memory. It does not grow: an overflow faults on the guard below it.
inline constexpr std::size_t default_stack_size = std::size_t{256} << 10;
inline constexpr std::size_t max_stack_size = std::size_t{1} << 30;

/// The system has no room for another stack. The message names the limit that was reached.
class GALPI_EXCEPTION OutOfStacks : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace galpi
