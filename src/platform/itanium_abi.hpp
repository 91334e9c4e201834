#pragma once

#include "system.hpp"

#ifdef GALPI_ITANIUM_ABI
#include <cxxabi.h>

#ifndef __GLIBCXX__
namespace __cxxabiv1 {                 // NOLINT(readability-identifier-naming)
extern "C" void* __cxa_get_globals();  // NOLINT(readability-identifier-naming): libc++abi hides it
}
#endif
#endif
