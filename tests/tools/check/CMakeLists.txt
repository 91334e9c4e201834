galpi_add_python_cases(tools.check check_test.py TIMEOUT 300 LABELS tools
                       ENVIRONMENT ${environment})
foreach(subject output project)
  galpi_add_python_test(tools.check.${subject} ${subject}_test.py)
  set_tests_properties(tools.check.${subject} PROPERTIES LABELS tools TIMEOUT 300
                                                         ENVIRONMENT "${environment}")
endforeach()
