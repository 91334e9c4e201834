galpi_glob(sources .)
add_executable(galpi-soak ${sources})
galpi_unite(galpi-soak)
target_link_libraries(galpi-soak PRIVATE galpi_interpreter)

galpi_add_test(
  conformance.soak
  COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/../run-soak --seed 1 --count 60
          --seconds 4 --soak $<TARGET_FILE:galpi-soak>
  LABELS conformance)

galpi_add_python_test(conformance.soak.checks checks_test.py)
set_tests_properties(conformance.soak.checks PROPERTIES ENVIRONMENT
                                                        GALPI_SOAK=$<TARGET_FILE:galpi-soak>)
