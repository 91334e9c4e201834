# The tiers that galpi-trace interprets.
set(tiers jobs channels flows)

find_package(nlohmann_json 3 QUIET)
galpi_leave_out_unless(nlohmann_json_FOUND "nlohmann-json")
galpi_leave_out_unless(Python3_FOUND "Python 3.11")

galpi_glob(sources interpreter)
add_executable(galpi-trace ${sources})
galpi_unite(galpi-trace)
target_link_libraries(galpi-trace PRIVATE galpi::galpi nlohmann_json::nlohmann_json)

foreach(tier IN LISTS tiers)
  galpi_add_output_test(
    conformance.${tier}.cases cases/${tier}.expected
    COMMAND $<TARGET_FILE:galpi-trace> ${CMAKE_CURRENT_SOURCE_DIR}/cases/${tier}.jsonl
    LABELS conformance)
endforeach()

if(TARGET galpi::fiber)
  target_sources(galpi-trace PRIVATE interpreter/fiber/blocks.cpp)
  set_property(SOURCE interpreter/fiber/blocks.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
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

if(GALPI_WITH_JVM)
  add_subdirectory(oracle)
endif()
