#pragma once

// What the files of this folder may count on. With GALPI_PORTABLE they use only standard C++.

#include <cstdlib>  // For __GLIBC__.

#ifndef GALPI_PORTABLE

#if defined(__GNUC__) && !defined(_MSC_VER)
#define GALPI_ITANIUM_ABI
#endif

#if (defined(__unix__) || defined(__APPLE__)) && !defined(__EMSCRIPTEN__)
#define GALPI_POSIX
#endif

#ifdef __linux__
#define GALPI_LINUX
#endif

#if defined(GALPI_POSIX) || defined(__MINGW32__)
#define GALPI_PTHREADS
#endif

#endif
