# galpi_lower(<target> [STRICT] [HEADER_FILTER <regex>])
#
# Builds the target's C++ sources through `galpi lower`. With STRICT, a coroutine that cannot be
# lowered fails the build. With HEADER_FILTER, the headers whose paths match are lowered too. It
# needs a Makefile or Ninja generator.
#
# The command stands in front of the compiler, as its launcher. So it sees exactly the flags of each
# source, and the compiler's own list of headers decides when to rebuild.

if(NOT TARGET galpi::command)
  include("${CMAKE_CURRENT_LIST_DIR}/../command/galpi_command.cmake" OPTIONAL)
endif()

function(galpi_lower target)
  cmake_parse_arguments(PARSE_ARGV 1 arg STRICT HEADER_FILTER "")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "galpi_lower: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "galpi_lower: HEADER_FILTER needs a regular expression")
  endif()
  if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(FATAL_ERROR "galpi_lower needs a Makefile or Ninja generator, not ${CMAKE_GENERATOR}")
  endif()

  # A launcher cannot be given as $<TARGET_FILE>.
  get_target_property(is_imported galpi::command IMPORTED)
  if(is_imported)
    get_target_property(command galpi::command LOCATION)
  else()
    get_target_property(folder galpi_command RUNTIME_OUTPUT_DIRECTORY)
    if(NOT folder)
      get_target_property(folder galpi_command BINARY_DIR)
    endif()
    get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
    if(is_multi_config)
      string(APPEND folder "/$<CONFIG>")
    endif()
    set(command "${folder}/galpi")
    add_dependencies(${target} galpi_command)
  endif()

  # In a response file the options pass through no shell, and changing them rebuilds under Make too.
  set(options "")
  if(arg_STRICT)
    string(APPEND options "--strict\n")
  endif()
  if(DEFINED arg_HEADER_FILTER)
    string(REGEX REPLACE "([\"\\\\])" "\\\\\\1" pattern "${arg_HEADER_FILTER}")
    string(APPEND options "\"--header-filter=${pattern}\"\n")
    # The compiler would take a header from the precompiled one, and not its lowered copy.
    set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  endif()
  get_target_property(binary_dir ${target} BINARY_DIR)
  set(options_file "${binary_dir}/CMakeFiles/${target}.galpi_lower.rsp")
  file(CONFIGURE OUTPUT "${options_file}" CONTENT "@options@" @ONLY)

  set(inputs "${options_file}")
  if(NOT is_multi_config)
    list(APPEND inputs "${command}")
  endif()
  get_target_property(sources ${target} SOURCES)
  get_target_property(source_dir ${target} SOURCE_DIR)
  list(FILTER sources EXCLUDE REGEX "\\$<")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${source_dir}")
    set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} APPEND
                 PROPERTY OBJECT_DEPENDS ${inputs})
  endforeach()

  set(launcher "${command}" compile "@${options_file}")
  get_target_property(earlier ${target} CXX_COMPILER_LAUNCHER)
  if(earlier)
    list(TRANSFORM earlier PREPEND --launcher=)
    list(APPEND launcher ${earlier})
  endif()
  # In a unity build, the sources would count as headers.
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${launcher};--" UNITY_BUILD OFF)
endfunction()
