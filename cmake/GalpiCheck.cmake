# galpi_check(<target> [ON_DEMAND] [HEADER_FILTER <regex>] [BASELINE <file>] [DISABLE <rule>...])
#
# Adds the target <target>_check, which runs `galpi check` on the C++ sources of <target> and on the
# project's headers that they include. A finding fails it. It is part of the default build, unless
# ON_DEMAND is given. It needs a Makefile or Ninja generator, since only they export their commands.

if(NOT TARGET galpi::command)
  include("${CMAKE_CURRENT_LIST_DIR}/../command/galpi_command.cmake" OPTIONAL)
endif()

function(galpi_check target)
  cmake_parse_arguments(PARSE_ARGV 1 arg ON_DEMAND "HEADER_FILTER;BASELINE" DISABLE)
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "galpi_check: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "galpi_check: no value after ${arg_KEYWORDS_MISSING_VALUES}")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "galpi_check: '${target}' is not a target")
  endif()
  if(NOT TARGET galpi::command)
    message(FATAL_ERROR "galpi_check needs the galpi command, which this galpi was built without")
  endif()
  if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(FATAL_ERROR "galpi_check needs a Makefile or Ninja generator, not ${CMAKE_GENERATOR}")
  endif()

  set(options "")
  if(NOT DEFINED arg_HEADER_FILTER)
    list(APPEND options --default-header-filter)
    string(REGEX REPLACE "[][.*+?^$(){}|\\\\]" "\\\\\\0" folder "${PROJECT_SOURCE_DIR}")
    set(arg_HEADER_FILTER "^${folder}/")
  endif()
  list(APPEND options "--header-filter=${arg_HEADER_FILTER}")
  # An object is rebuilt whenever its source, a header or a flag changes.
  set(inputs "$<TARGET_OBJECTS:${target}>" galpi::command)
  if(DEFINED arg_BASELINE)
    cmake_path(ABSOLUTE_PATH arg_BASELINE)
    list(APPEND options "--baseline=${arg_BASELINE}")
    # It is an input only while it exists, so that the command can say how to write it. An error
    # here would keep back the compilation database, which writing it needs.
    string(REGEX REPLACE "[[*?]" "[\\0]" pattern "${arg_BASELINE}")
    file(GLOB baseline CONFIGURE_DEPENDS "${pattern}")
    list(APPEND inputs ${baseline})
  endif()
  list(TRANSFORM arg_DISABLE PREPEND --disable=)

  get_target_property(source_dir ${target} SOURCE_DIR)
  file(GLOB configurations CONFIGURE_DEPENDS
       "${source_dir}/.galpi-check.yaml" "${PROJECT_SOURCE_DIR}/.galpi-check.yaml")

  # The expression also has the sources that are added after this call.
  set(sources "$<FILTER:$<TARGET_PROPERTY:${target},SOURCES>,INCLUDE,\\.(cpp|cc|cxx|c\\+\\+|C)$>")
  # CMake looks for a generated source with a relative name in the build folder.
  get_target_property(listed ${target} SOURCES)
  get_target_property(binary_dir ${target} BINARY_DIR)
  list(FILTER listed INCLUDE REGEX "^[^/$].*\\.(cpp|cc|cxx|c\\+\\+|C)$")
  foreach(source IN LISTS listed)
    if(NOT EXISTS "${source_dir}/${source}")
      string(REGEX REPLACE "[][.*+?^$(){}|\\\\]" "\\\\\\0" name "${source}")
      set(sources "$<FILTER:${sources},EXCLUDE,^${name}$>")
      list(APPEND options "${binary_dir}/${source}")
    endif()
  endforeach()

  set_property(TARGET ${target} PROPERTY EXPORT_COMPILE_COMMANDS ON)
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${target}_check.$<CONFIG>.stamp")
  add_custom_command(OUTPUT "${stamp}"
    COMMAND galpi::command check -p "${CMAKE_BINARY_DIR}" ${options} ${arg_DISABLE} "${sources}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS ${inputs} ${configurations}
    WORKING_DIRECTORY "${source_dir}"
    COMMENT "Checking the coroutines of ${target}"
    COMMAND_EXPAND_LISTS VERBATIM)
  set(when ALL)
  if(arg_ON_DEMAND)
    set(when "")
  endif()
  add_custom_target(${target}_check ${when} DEPENDS "${stamp}")
  add_dependencies(${target}_check ${target})
endfunction()
