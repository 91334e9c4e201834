#pragma once

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// Gives `pointer`, but the compiler cannot assume that two calls give the same.
template <class T>
GALPI_ALWAYS_INLINE inline T* opaque_pointer(T* pointer) noexcept {
  asm volatile("" : "+r"(pointer));
  return pointer;
}

}  // namespace galpi::detail
