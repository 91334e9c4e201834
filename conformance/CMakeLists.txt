# The tiers that galpi-trace interprets.
set(tiers jobs channels flows)

find_package(nlohmann_json 3 QUIET)
galpi_leave_out_unless(nlohmann_json_FOUND "nlohmann-json")
galpi_leave_out_unless(Python3_FOUND "Python 3.11")

galpi_glob(sources interpreter)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(galpi_interpreter OBJECT ${sources})
galpi_unite(galpi_interpreter)
target_link_libraries(galpi_interpreter PUBLIC galpi::galpi)
if(CMAKE_CROSSCOMPILING)
  # The host's copy will do, but not the C library's headers that lie beside it.
  get_target_property(folders nlohmann_json::nlohmann_json INTERFACE_INCLUDE_DIRECTORIES)
  list(GET folders 0 folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/json)
  file(CREATE_LINK ${folder}/nlohmann ${CMAKE_CURRENT_BINARY_DIR}/json/nlohmann SYMBOLIC)
  target_include_directories(galpi_interpreter SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/json)
else()
  target_link_libraries(galpi_interpreter PRIVATE nlohmann_json::nlohmann_json)
endif()

add_executable(galpi-trace interpreter/main.cpp)
target_link_libraries(galpi-trace PRIVATE galpi_interpreter)

foreach(tier IN LISTS tiers)
  galpi_add_output_test(
    conformance.${tier}.cases cases/${tier}.expected
    COMMAND $<TARGET_FILE:galpi-trace> ${CMAKE_CURRENT_SOURCE_DIR}/cases/${tier}.jsonl
    LABELS conformance)
endforeach()

if(TARGET galpi::fiber)
  target_sources(galpi-trace PRIVATE interpreter/fiber/blocks.cpp)
  target_link_libraries(galpi-trace PRIVATE galpi::fiber)
  set_property(SOURCE interpreter/main.cpp PROPERTY COMPILE_DEFINITIONS GALPI_TRACE_HAS_FIBERS)
  foreach(tier IN LISTS tiers)
    galpi_add_output_test(
      conformance.${tier}.fibers cases/${tier}.expected
      COMMAND $<TARGET_FILE:galpi-trace> --fibers ${CMAKE_CURRENT_SOURCE_DIR}/cases/${tier}.jsonl
      LABELS conformance)
  endforeach()
endif()

galpi_add_python_test(conformance.interpreter interpreter_test.py)
set_tests_properties(conformance.interpreter PROPERTIES ENVIRONMENT
                                                        GALPI_TRACE=$<TARGET_FILE:galpi-trace>)

if(NOT GALPI_TESTS_ONLY)
  add_subdirectory(soak)
endif()

if(GALPI_WITH_JVM)
  add_subdirectory(oracle)
endif()
