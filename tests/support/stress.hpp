#pragma once

#include <cstdlib>
#include <string>

namespace galpi::testing_support {

/// How often a stress test repeats: `usual` times GALPI_STRESS, which is 1 if it is not set.
inline int stress_rounds(int usual) {
  const char* factor = std::getenv("GALPI_STRESS");
  return factor ? usual * std::stoi(factor) : usual;
}

}  // namespace galpi::testing_support
