#pragma once

#include <cstddef>
#include <cstdint>

#include <galpi/platform/compiler.hpp>

namespace galpi {

/// What happens to an element that meets a full buffer.
enum class BufferOverflow : std::uint8_t {
  suspend,      ///< Its sender waits.
  drop_oldest,  ///< It pushes the oldest element out.
  drop_latest,  ///< It is dropped.
};

/// The capacity of a buffer that grows as needed.
inline constexpr std::size_t unlimited = SIZE_MAX;

namespace detail {

/// Throws: Misuse if `count` was converted from a negative number other than -1, which is
///   `unlimited`.
GALPI_API void refuse_negative(std::size_t count, const char* what);

}  // namespace detail

}  // namespace galpi
