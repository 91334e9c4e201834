# A user's program builds and runs, in each way of getting galpi. For find_package and git_url it is
# the project in starter/. The shared preset runs the same tests on shared libraries.

if(NOT GALPI_INSTALL)
  return()
endif()
find_package(PkgConfig QUIET)
galpi_leave_out_unless(PKG_CONFIG_FOUND "pkg-config")

set(ways install find_package pkg_config archive)
if(NOT BUILD_SHARED_LIBS)
  list(APPEND ways subdirectory git_url)
endif()
if(TARGET galpi::asio)
  list(APPEND ways other_boost)
endif()

# With ccache, only the first run of git_url compiles galpi.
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
            CTEST=${CMAKE_CTEST_COMMAND} HAS_COMMAND=$<TARGET_EXISTS:galpi::command>
            CMAKE_CXX_COMPILER_LAUNCHER=${launcher} LIBDIR=${CMAKE_INSTALL_LIBDIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${way} ${galpi_BINARY_DIR}
    TIMEOUT 600
    LABELS package)
  if(NOT way MATCHES "^(install|archive|subdirectory)$")
    set_tests_properties(package.${way} PROPERTIES FIXTURES_REQUIRED installed_package)
  endif()
endforeach()
set_tests_properties(package.install PROPERTIES FIXTURES_SETUP installed_package)
# Each install also writes a manifest into the build folder.
set_tests_properties(package.install package.archive PROPERTIES RESOURCE_LOCK package)
if("git_url" IN_LIST ways)
  set_tests_properties(package.git_url PROPERTIES TIMEOUT 1200) # It compiles galpi.
endif()
