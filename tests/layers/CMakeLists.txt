galpi_add_python_test(layers.planted_violations check_layers_test.py)
galpi_add_test(layers.hold COMMAND ${Python3_EXECUTABLE} -B
               ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py ${galpi_SOURCE_DIR})
