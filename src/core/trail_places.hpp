#pragma once

#include <array>
#include <cstddef>
#include <source_location>

namespace galpi::detail {

struct TrailPlaces {
  /// Leaves out galpi's own code and repeats. When it is full, one in the middle goes.
  void add(const std::source_location& place) noexcept;

  std::array<std::source_location, 32> places;
  std::size_t size = 0;
};

/// Where the error that last left a frame on this thread has been. It does not own that error,
/// which would then outlive its handler.
struct ThreadTrail : TrailPlaces {
  const void* error = nullptr;
  const void* next_frame = nullptr;  // The one in which it is thrown next.
};

}  // namespace galpi::detail
