galpi_add_python_test(layers.planted_violations check_layers_test.py)
galpi_add_test(layers.hold COMMAND ${Python3_EXECUTABLE} -B
               ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py ${galpi_SOURCE_DIR})

# A unity build has several layers in one object.
if(NOT GALPI_UNITY_BUILD)
  add_test(
    NAME layers.hold_at_link_time
    COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/check_links.py ${CMAKE_NM}
            $<TARGET_OBJECTS:galpi>
    COMMAND_EXPAND_LISTS)
endif()
