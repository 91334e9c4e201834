galpi_add_python_test(tools.check check_test.py)
set_tests_properties(
  tools.check PROPERTIES LABELS tools TIMEOUT 300 ENVIRONMENT
                         "GALPI=$<TARGET_FILE:galpi::command>;GALPI_BUILD=${PROJECT_BINARY_DIR}")
