#pragma once

// What tests must expect of a galpi that is built with GALPI_PORTABLE.

#include <string>
#include <typeinfo>

namespace galpi::testing_support {

#ifdef GALPI_PORTABLE
inline constexpr bool is_portable = true;
#else
inline constexpr bool is_portable = false;
#endif

/// What describe_error() calls the exception E: `readable`, but standard C++ cannot demangle.
template <class E>
std::string name_of_type([[maybe_unused]] const char* readable) {
#ifdef GALPI_PORTABLE
  return typeid(E).name();
#else
  return readable;
#endif
}

}  // namespace galpi::testing_support
