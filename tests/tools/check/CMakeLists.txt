galpi_add_python_test(tools.check check_test.py)
galpi_add_python_test(tools.check.output output_test.py)
galpi_add_python_test(tools.check.project project_test.py)
set_tests_properties(
  tools.check tools.check.output tools.check.project
  PROPERTIES LABELS tools TIMEOUT 300 ENVIRONMENT
             "GALPI=$<TARGET_FILE:galpi::command>;GALPI_BUILD=${PROJECT_BINARY_DIR}")
