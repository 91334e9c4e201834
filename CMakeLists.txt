cmake_minimum_required(VERSION 3.25)
project(
  galpi
  VERSION 0.1.0
  DESCRIPTION "Kotlin's coroutines for C++20"
  LANGUAGES C CXX)

option(GALPI_BUILD_TESTS "Build the tests and galpi-trace" ${PROJECT_IS_TOP_LEVEL})
option(GALPI_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(GALPI_BUILD_BENCH "Build galpi-bench" ${PROJECT_IS_TOP_LEVEL})
option(GALPI_INSTALL "Add galpi's install rules" ${PROJECT_IS_TOP_LEVEL})
option(GALPI_PORTABLE "Use only standard C++, even where the system has something better" OFF)
option(GALPI_REQUIRE_PARTS "Fail, rather than leave a part out, if a dependency is missing" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(cmake/Compiler.cmake)
include(cmake/Parts.cmake)
include(cmake/Testing.cmake)

# An embedding project builds only the parts that it uses.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT GALPI_INSTALL)
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL TRUE)
endif()

find_package(Threads REQUIRED)

galpi_glob(scheduling src/platform src/core src/job src/time src/dispatch)
galpi_glob(lifecycle src/runtime src)
galpi_glob(communication src/select src/sync src/channel src/flow)
galpi_glob(services src/service)
galpi_glob(diagnostics src/debug)
galpi_add_library(
  galpi
  DESCRIPTION "${PROJECT_DESCRIPTION}"
  SOURCES ${scheduling} ${lifecycle} ${communication} ${services} ${diagnostics}
  FIND Threads
  PKG_CONFIG_LIBS -pthread ${GALPI_STOP_TOKEN_FLAG})
target_link_libraries(galpi PUBLIC Threads::Threads)
target_compile_definitions(galpi PRIVATE $<$<BOOL:${GALPI_PORTABLE}>:GALPI_PORTABLE>)
if(GALPI_STOP_TOKEN_FLAG)
  target_compile_options(galpi PUBLIC $<$<COMPILE_LANGUAGE:CXX>:${GALPI_STOP_TOKEN_FLAG}>)
  target_link_options(galpi PUBLIC ${GALPI_STOP_TOKEN_FLAG})
endif()
# Otherwise the speed of a turn swings by a sixth with where the linker happens to put the code.
target_compile_options(galpi PRIVATE $<$<CONFIG:Release,RelWithDebInfo>:-falign-functions=64>)
set_target_properties(galpi PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(group scheduling lifecycle communication services diagnostics)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
galpi_hash_sources(source_hash)
set_source_files_properties(src/core/source_hash.cpp
                            PROPERTIES COMPILE_DEFINITIONS GALPI_SOURCE_HASH=0x${source_hash})
# It lists the offsets of private members, for the gdb extension.
set_source_files_properties(src/debug/gdb_layout.cpp
                            PROPERTIES COMPILE_OPTIONS "-fno-access-control;-Wno-invalid-offsetof")
# GCC warns of the frame that it makes for a coroutine in a header, if that holds a local lambda.
target_compile_options(
  galpi PUBLIC "$<BUILD_INTERFACE:$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>>")

galpi_glob(virtual_time_sources src/test)
galpi_add_library(
  test
  DESCRIPTION "Tests of galpi coroutines in virtual time"
  SOURCES ${virtual_time_sources})

foreach(folder src/fiber src/asio src/jni jvm tools)
  galpi_add_part(${folder})
endforeach()
# Not in tools/, since a cross build leaves that out and runs the host's command.
include(cmake/GalpiBind.cmake)
galpi_install_cmake_module(cmake/GalpiBind.cmake)

if(GALPI_BUILD_TESTS)
  enable_testing()
  galpi_show_exceptions_to_tsan()
  add_subdirectory(tests)
  add_subdirectory(conformance)
endif()
if(GALPI_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(GALPI_BUILD_BENCH)
  add_subdirectory(bench)
  galpi_reuse_galpi_header(galpi-bench examples_header)
endif()
if(GALPI_INSTALL)
  include(cmake/Package.cmake)
endif()
