# Compiler settings. A project that embeds galpi keeps its own.

include(${CMAKE_CURRENT_LIST_DIR}/galpi-compiler-check.cmake)

# libc++ 19 has std::stop_token only behind a flag, which galpi then passes on to its users. With an
# older one, galpi brings its own.
include(CheckCXXSourceCompiles)
set(GALPI_STOP_TOKEN_FLAG "")
block(PROPAGATE GALPI_STOP_TOKEN_FLAG)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_source_compiles("#include <version>
                             static_assert(_LIBCPP_VERSION / 10000 == 19);
                             int main() {}" GALPI_HAS_LIBCXX_19)
  if(GALPI_HAS_LIBCXX_19)
    set(GALPI_STOP_TOKEN_FLAG -fexperimental-library)
  endif()
endblock()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20 CACHE STRING "The C++ standard: 20 or later")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# A compiler takes up to a tenth less time if glibc's malloc has huge pages and larger caches.
string(JOIN : GALPI_COMPILER_TUNABLES glibc.malloc.hugetlb=1 glibc.malloc.top_pad=0x4000000
       glibc.malloc.tcache_count=1000)
if(CMAKE_HOST_LINUX)
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env GLIBC_TUNABLES=${GALPI_COMPILER_TUNABLES})
endif()

option(CMAKE_COMPILE_WARNING_AS_ERROR "Treat warnings as errors" ON)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  add_compile_options(-Wall -Wextra -Wpedantic -Wimplicit-fallthrough)
endif()
