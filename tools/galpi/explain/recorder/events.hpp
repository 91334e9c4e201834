// The file that a watched program writes, and the command reads once the program has ended: a
// Header, and then a fixed number of Events. The program maps it, so all that it wrote is there
// however it ends.
#pragma once

#include <cstddef>
#include <cstdint>

namespace galpi_lowered::watch {

enum class Kind : std::uint32_t {
  unfinished,
  created,
  resumed,
  suspending,
  hands_over,
  returned,
  destroyed
};

struct alignas(8) Header {
  std::uint64_t claimed;  ///< How many events there were, which may be more than there is room for.
  std::uint32_t process;  ///< The first to have an event. No other is recorded.
  std::uint32_t threads;
};

struct alignas(8) Event {
  static constexpr std::size_t capacity = 2016;

  Kind kind;  ///< It is written last.
  std::uint32_t thread;
  std::uint64_t frame;
  std::uint64_t number;  ///< The label, or for `created` the size of the frame.
  std::uint64_t size;    ///< Of the text.
  /// For `created`, the place, or its end if it is too long. For `suspending`, names and values
  /// in turn, each after a zero byte.
  char text[capacity];
};

}  // namespace galpi_lowered::watch
