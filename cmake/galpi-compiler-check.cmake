# Read by galpi's own build and by find_package(galpi): the risk lies in the user's code.

get_property(galpi_warned GLOBAL PROPERTY GALPI_WARNED_OF_COMPILER)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU"
   AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13
   AND NOT galpi_warned)
  set_property(GLOBAL PROPERTY GALPI_WARNED_OF_COMPILER TRUE)
  message(
    WARNING
      "galpi: GCC ${CMAKE_CXX_COMPILER_VERSION} corrupts lambda and aggregate temporaries inside "
      "co_await expressions, and galpi can refuse only some of those forms. For production use "
      "Clang, GCC 13 or later, or keep your code clean under `galpi check`.")
endif()
unset(galpi_warned)
