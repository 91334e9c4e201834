# A user's program builds and runs, in each way of getting galpi. The shared preset runs the same
# tests on shared libraries.

if(NOT GALPI_INSTALL)
  return()
endif()
find_package(PkgConfig QUIET)
galpi_leave_out_unless(PKG_CONFIG_FOUND "pkg-config")

set(ways find_package pkg_config archive)
if(NOT BUILD_SHARED_LIBS)
  list(APPEND ways subdirectory fetch_content)
endif()
if(TARGET galpi::asio)
  list(APPEND ways other_boost)
endif()

# With ccache, the second of the ways that compile galpi costs almost nothing.
set(launcher "")
if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES ccache)
  set(launcher ccache)
endif()

foreach(way IN LISTS ways)
  galpi_add_test(
    package.${way}
    COMMAND ${CMAKE_COMMAND} -E env --unset=CMAKE_BUILD_TYPE CXX=${CMAKE_CXX_COMPILER}
            "CXXFLAGS=${CMAKE_CXX_FLAGS}" CC=${CMAKE_C_COMPILER} CMAKE=${CMAKE_COMMAND}
            CPACK=${CMAKE_CPACK_COMMAND} "CMAKE_GENERATOR=${CMAKE_GENERATOR}"
            CMAKE_CXX_COMPILER_LAUNCHER=${launcher} LIBDIR=${CMAKE_INSTALL_LIBDIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${way} ${galpi_BINARY_DIR}
    TIMEOUT 600
    LABELS package)
  # Each install also writes a manifest into the build folder.
  set_tests_properties(package.${way} PROPERTIES RESOURCE_LOCK package)
endforeach()
