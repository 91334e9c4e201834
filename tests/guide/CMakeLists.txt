# The whole programs in README.md and docs/ are built and run, and print what their page says.

file(GLOB pages CONFIGURE_DEPENDS ${galpi_SOURCE_DIR}/README.md ${galpi_SOURCE_DIR}/docs/*.md)
list(FILTER pages EXCLUDE REGEX "/tutorial\\.md$") # One project of many files: see tests/tutorial.
set(extractor ${GALPI_HARNESS}/extract_programs.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} ${extractor})
execute_process(COMMAND ${Python3_EXECUTABLE} ${extractor} ${CMAKE_CURRENT_BINARY_DIR} ${pages}
                OUTPUT_VARIABLE names COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" names "${names}")

get_property(libraries GLOBAL PROPERTY GALPI_LIBRARIES)
get_property(left_out GLOBAL PROPERTY GALPI_LEFT_OUT)
list(JOIN left_out | left_out)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# These check what the pages say. The tests of each layer and the examples check optimised code.
set(CMAKE_CXX_FLAGS_RELEASE "")
galpi_add_precompiled_header(guide_header galpi/galpi.hpp LIBRARIES galpi::galpi)

foreach(name IN LISTS names)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(STRINGS ${stem}.cpp needs_absent_part REGEX "#include <galpi/(${left_out})[./]")
  if(needs_absent_part)
    continue()
  endif()
  add_executable(guide_${name} ${stem}.cpp)
  target_link_libraries(guide_${name} PRIVATE ${libraries})
  galpi_reuse_galpi_header(guide_${name} guide_header)
  if(EXISTS ${stem}.expected)
    galpi_add_output_test(guide.${name} ${stem}.expected COMMAND $<TARGET_FILE:guide_${name}>
                          LABELS guide)
  else()
    galpi_add_test(guide.${name} COMMAND guide_${name} LABELS guide)
  endif()
endforeach()
