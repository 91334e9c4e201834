foreach(subject dev harness side_by_side)
  galpi_add_python_test(scripts.${subject} ${subject}_test.py)
  set_tests_properties(scripts.${subject} PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endforeach()
