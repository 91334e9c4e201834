#pragma once

#include <version>

#if defined(__cpp_lib_jthread)
#include <stop_token>
#elif defined(_LIBCPP_VERSION) && _LIBCPP_VERSION / 10000 == 19
#error "With libc++ 19, compile and link with -fexperimental-library, for std::stop_token."
#else
#include <galpi/platform/fallback_stop_token.hpp>
#endif

namespace galpi {

#ifdef __cpp_lib_jthread
/// The standard's own three types. Where the standard library lacks them, as libc++ 18 does, these
/// names stand for classes of galpi's with the same members.
using std::stop_callback;
using std::stop_source;
using std::stop_token;
#else
using detail::fallback::stop_callback;
using detail::fallback::stop_source;
using detail::fallback::stop_token;
#endif

}  // namespace galpi
