# Declaring tests and examples. docs/contributing.md says which need no CMake code at all.

set(GALPI_TEST_TIMEOUT 120 CACHE STRING "Seconds after which a test counts as hung")
set(GALPI_HARNESS ${galpi_SOURCE_DIR}/tests/harness)

if(GALPI_BUILD_TESTS)
  find_package(Python3 3.11 QUIET COMPONENTS Interpreter)
endif()

# galpi_add_test(<name> COMMAND <argument>... [TIMEOUT <seconds>] [LABELS <label>...])
# A test that passes if the command exits with 0.
function(galpi_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" TIMEOUT "COMMAND;LABELS")
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT ${GALPI_TEST_TIMEOUT})
  endif()
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${arg_TIMEOUT} LABELS "${arg_LABELS}"
                                          ENVIRONMENT_MODIFICATION "${GALPI_FOLDER_ENVIRONMENT}")
endfunction()

# galpi_add_output_test(<name> <expected-file> COMMAND <argument>... [TIMEOUT ...] [LABELS ...])
# The command must exit with 0 and print what the file holds. A file named *.pattern holds a regular
# expression for each line.
function(galpi_add_output_test name expected)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" TIMEOUT "COMMAND;LABELS")
  cmake_path(ABSOLUTE_PATH expected)
  if(GALPI_BUILD_TESTS AND Python3_FOUND)
    galpi_add_test(
      ${name}
      COMMAND ${Python3_EXECUTABLE} ${GALPI_HARNESS}/expect_output.py ${expected}
              ${CMAKE_CROSSCOMPILING_EMULATOR} ${arg_COMMAND}
      TIMEOUT ${arg_TIMEOUT}
      LABELS ${arg_LABELS})
  endif()
endfunction()

# galpi_add_shrunk_test(<name> <expected-file> PROGRAM <target> [ARGUMENTS <argument>...]
#                       [LABELS ...])
# An output test of a galpi_add_jvm_program with RELEASE 8, after ProGuard has shrunk it.
function(galpi_add_shrunk_test name expected)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" PROGRAM "ARGUMENTS;LABELS")
  if(NOT GALPI_BUILD_TESTS)
    return()
  endif()
  find_program(GALPI_PROGUARD proguard)
  galpi_leave_out_unless(GALPI_PROGUARD "ProGuard")
  find_package(Java 17 QUIET REQUIRED COMPONENTS Runtime)
  foreach(property CLASSPATH MAIN LIBRARY)
    get_target_property(${property} ${arg_PROGRAM} GALPI_${property})
  endforeach()
  galpi_add_output_test(
    ${name} ${expected}
    COMMAND ${Python3_EXECUTABLE} ${GALPI_HARNESS}/run_shrunk.py --proguard ${GALPI_PROGUARD}
            --java ${Java_JAVA_EXECUTABLE} --folder ${CMAKE_CURRENT_BINARY_DIR}/${name}
            --classpath ${CLASSPATH} --library-path $<TARGET_FILE_DIR:${LIBRARY}> -- ${MAIN}
            ${arg_ARGUMENTS}
    LABELS ${arg_LABELS})
endfunction()

# galpi_add_python_test(<name> <file>)
# Runs a file of `unittest` tests.
function(galpi_add_python_test name file)
  cmake_path(ABSOLUTE_PATH file)
  galpi_add_test(${name} COMMAND ${Python3_EXECUTABLE} -B ${file})
endfunction()

# galpi_add_python_cases(<prefix> <file> [TIMEOUT <seconds>] [LABELS <label>...]
#                        [ENVIRONMENT <name>=<value>...])
# For a file of `unittest` tests that are slow together. Each becomes <prefix>.<Class>.<method>.
# They are listed when ctest starts.
function(galpi_add_python_cases prefix file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" TIMEOUT "LABELS;ENVIRONMENT")
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT ${GALPI_TEST_TIMEOUT})
  endif()
  cmake_path(ABSOLUTE_PATH file)
  file(READ ${GALPI_HARNESS}/add_cases.cmake.in template)
  string(CONFIGURE "${template}" script @ONLY)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${prefix}.cases.cmake)
  file(GENERATE OUTPUT ${output} CONTENT "${script}")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${output})
endfunction()

# galpi_add_gtest(<layer> [SOURCES <file>...] [LIBRARIES <target>...])
# The GoogleTest program <layer>_tests, by default from the current folder's *.cpp, with GoogleMock,
# RapidCheck, galpi::test and galpi::<layer>. Its tests are named <layer>.<Suite>.<Test>.
function(galpi_add_gtest layer)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(NOT arg_SOURCES)
    galpi_glob(arg_SOURCES ${CMAKE_CURRENT_SOURCE_DIR})
  endif()
  add_executable(${layer}_tests ${arg_SOURCES})
  galpi_unite(${layer}_tests)
  target_link_libraries(
    ${layer}_tests PRIVATE galpi_gtest $<TARGET_NAME_IF_EXISTS:galpi::test>
                           $<TARGET_NAME_IF_EXISTS:galpi::${layer}> ${arg_LIBRARIES})
  target_precompile_headers(${layer}_tests REUSE_FROM galpi_gtest_header)
  # Listing the tests when ctest starts keeps instrumented programs from running during the build.
  gtest_discover_tests(
    ${layer}_tests
    TEST_PREFIX ${layer}.
    DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60
    PROPERTIES TIMEOUT ${GALPI_TEST_TIMEOUT} LABELS ${layer})
endfunction()

# galpi_add_precompiled_header(<target> <header>... [LIBRARIES <target>...])
# A target for others to name in target_precompile_headers(REUSE_FROM). They need the same flags.
function(galpi_add_precompiled_header target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LIBRARIES)
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
  list(TRANSFORM arg_UNPARSED_ARGUMENTS REPLACE "(.+)" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${arg_UNPARSED_ARGUMENTS})
  # CMake's prologue makes system headers of them, in which warnings and clang-tidy are silent.
  set(CMAKE_PCH_PROLOGUE "" PARENT_SCOPE)
  # ccache can reuse a precompiled header only if it holds no timestamp.
  target_compile_options(
    ${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

# Whether the file includes galpi.hpp: itself, through test.hpp, or through a header beside it.
function(_galpi_includes_galpi_hpp result file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} found REGEX "^#include <galpi/(galpi|test)\\.hpp>")
  file(STRINGS ${file} lines REGEX "^#include \"")
  cmake_path(GET file PARENT_PATH folder)
  foreach(line IN LISTS lines)
    if(NOT found AND line MATCHES "\"([^/\"]+)\"")
      if(EXISTS ${folder}/${CMAKE_MATCH_1})
        _galpi_includes_galpi_hpp(found ${folder}/${CMAKE_MATCH_1})
      endif()
    endif()
  endforeach()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

# galpi_reuse_galpi_header(<target> <precompiled header>)
# Gives a precompiled galpi.hpp, if this build has it, to those of the target's sources that include
# galpi.hpp. So a source that forgets the include still fails to compile.
function(galpi_reuse_galpi_header target header)
  if(NOT TARGET ${header})
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder} NORMALIZE)
    _galpi_includes_galpi_hpp(includes_it ${source})
    if(includes_it)
      target_precompile_headers(${target} REUSE_FROM ${header})
    else()
      set_source_files_properties(${source} TARGET_DIRECTORY ${target}
                                  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

# galpi_add_example(<name> [SOURCES <file>...] [LIBRARIES <target>...] [ARGUMENTS <argument>...])
# The program bin/<name>, by default from <name>.cpp, tested against <name>.expected or
# <name>.pattern in the current folder.
function(galpi_add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;ARGUMENTS")
  if(NOT arg_SOURCES)
    set(arg_SOURCES ${name}.cpp)
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE galpi::galpi ${arg_LIBRARIES})
  galpi_reuse_galpi_header(${name} examples_header)

  file(GLOB expected CONFIGURE_DEPENDS ${name}.expected ${name}.pattern)
  if(NOT expected)
    set(expected ${name}.expected) # The test then fails, naming this file.
  endif()
  galpi_add_output_test(example.${name} ${expected} COMMAND $<TARGET_FILE:${name}> ${arg_ARGUMENTS}
                        LABELS example)
endfunction()

# Under ThreadSanitizer, links tsan_exceptions.cpp into every program that is declared later.
function(galpi_show_exceptions_to_tsan)
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
    add_library(tsan_exceptions STATIC ${GALPI_HARNESS}/tsan_exceptions.cpp)
    target_link_options(
      tsan_exceptions INTERFACE
      LINKER:--wrap=__cxa_end_catch,--wrap=_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv)
    link_libraries(tsan_exceptions)
  endif()
endfunction()
