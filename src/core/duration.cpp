#include <galpi/core/duration.hpp>

#include <array>
#include <utility>

namespace galpi {

std::string to_string(Duration duration) {
  using namespace std::chrono_literals;
  if (duration.is_forever()) return "for ever";
  if (duration.is_zero()) return "0 s";
  constexpr std::array<std::pair<std::chrono::nanoseconds, const char*>, 5> units{
      {{1h, " h"}, {1min, " min"}, {1s, " s"}, {1ms, " ms"}, {1us, " us"}}};
  const std::chrono::nanoseconds length = duration.nanoseconds();
  for (const auto& [unit, name] : units) {
    if (length % unit == 0ns) return std::to_string(length / unit) + name;
  }
  return std::to_string(length.count()) + " ns";
}

}  // namespace galpi
