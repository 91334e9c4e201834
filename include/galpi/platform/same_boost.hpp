#pragma once

// Refuses another Boost than galpi's libraries were built with. The build writes that header, so it
// is missing only where a checkout's headers are used on their own.

#if __has_include(<galpi/built_with_boost.hpp>)
#include <galpi/built_with_boost.hpp>
#endif
