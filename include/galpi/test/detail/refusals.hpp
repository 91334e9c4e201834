#pragma once

#include <galpi/platform/refused.hpp>

namespace galpi::detail::refusals {

struct NoTestBody {
  template <class T>
  NoTestBody(const T&) GALPI_REFUSED(
      "galpi: write `run_test([](TestScope& test) -> Task<> { ... })`, with any TestOptions before "
      "the body.");
};
template <class = void>
void run_test(NoTestBody, ...);

}  // namespace galpi::detail::refusals
