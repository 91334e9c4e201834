galpi_leave_out_unless(Python3_FOUND "Python 3.11")

# The installed GoogleTest and RapidCheck fit only the system's own platform and standard library.
# Only tests/channel/model_test.cpp needs the latter.
set(GALPI_GTEST_SOURCES "" CACHE PATH "GoogleTest's sources, to build instead of the installed one")
if(GALPI_GTEST_SOURCES)
  set(gtest ${GALPI_GTEST_SOURCES}/googletest)
  set(gmock ${GALPI_GTEST_SOURCES}/googlemock)
  add_library(gmock_main STATIC ${gtest}/src/gtest-all.cc ${gmock}/src/gmock-all.cc
                                ${gmock}/src/gmock_main.cc)
  target_include_directories(gmock_main SYSTEM PUBLIC ${gtest}/include ${gmock}/include
                             PRIVATE ${gtest} ${gmock})
  set_target_properties(gmock_main PROPERTIES UNITY_BUILD ON COMPILE_OPTIONS -w)
  set(frameworks gmock_main)
else()
  find_package(GTest QUIET CONFIG)
  galpi_leave_out_unless(GTest_FOUND "GoogleTest")
  find_package(rapidcheck QUIET CONFIG)
  galpi_leave_out_unless(rapidcheck_FOUND "RapidCheck")
  set(frameworks GTest::gmock_main rapidcheck)
endif()
include(GoogleTest)

add_library(galpi_gtest INTERFACE)
target_include_directories(galpi_gtest INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(galpi_gtest INTERFACE ${frameworks} Threads::Threads)
target_compile_options(galpi_gtest INTERFACE ${GALPI_STOP_TOKEN_FLAG})
target_compile_definitions(galpi_gtest INTERFACE $<$<BOOL:${GALPI_PORTABLE}>:GALPI_PORTABLE>)

# Parsing galpi.hpp once saves time, but hides a header that needs another. So the other builds
# compile the tests with only the headers that they include.
galpi_add_precompiled_header(galpi_gtest_header gmock/gmock.h LIBRARIES galpi_gtest galpi::galpi)
target_precompile_headers(galpi_gtest_header PRIVATE "$<$<CONFIG:Release>:<galpi/galpi.hpp$<ANGLE-R>>")

set(GALPI_TESTS_ONLY "" CACHE STRING "The folders of tests/ to build; if empty, all")
set(GALPI_TESTS_SKIP "" CACHE STRING "The folders of tests/ not to build")
galpi_subfolders(folders)
list(REMOVE_ITEM folders harness ${GALPI_TESTS_SKIP})
if(GALPI_TESTS_ONLY)
  list(JOIN GALPI_TESTS_ONLY | wanted)
  list(FILTER folders INCLUDE REGEX "^(${wanted})$")
endif()

foreach(folder IN LISTS folders)
  # These spend their time in compilers. The others need malloc as a user has it.
  set(GALPI_FOLDER_ENVIRONMENT "")
  if(folder MATCHES "^(api|compile_errors|package|tools)$")
    set(GALPI_FOLDER_ENVIRONMENT GLIBC_TUNABLES=set:${GALPI_COMPILER_TUNABLES})
  endif()
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  else()
    galpi_glob(sources ${folder})
    galpi_add_gtest(${folder} SOURCES ${sources})
  endif()
endforeach()
