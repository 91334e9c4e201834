galpi_add_gtest(fiber)

# Two plug-ins, each with its own copy of galpi if that is static, and a host that links none.
foreach(plugin fiber_plugin_a fiber_plugin_b)
  add_library(${plugin} MODULE programs/plugin.cpp)
  # In place of the libraries that every test program gets, which are not for a plug-in.
  set_property(TARGET ${plugin} PROPERTY LINK_LIBRARIES galpi::fiber)
endforeach()
add_executable(fiber_plugin_tests programs/plugin_test.cpp)
target_link_libraries(fiber_plugin_tests PRIVATE galpi_gtest ${CMAKE_DL_LIBS})
add_dependencies(fiber_plugin_tests fiber_plugin_a fiber_plugin_b)
add_dependencies(fiber_tests fiber_plugin_tests)
galpi_add_test(
  fiber.plugin
  COMMAND ${CMAKE_COMMAND} -E env PLUGIN_A=$<TARGET_FILE:fiber_plugin_a>
          PLUGIN_B=$<TARGET_FILE:fiber_plugin_b> $<TARGET_FILE:fiber_plugin_tests>
  LABELS fiber)

# A sanitizer's shadow memory would make the core file enormous.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  find_program(GALPI_GDB gdb)
  galpi_leave_out_unless(GALPI_GDB "gdb")
  add_executable(fiber_gcore_subject programs/gcore_subject.cpp)
  target_link_libraries(fiber_gcore_subject PRIVATE galpi::fiber)
  target_compile_options(fiber_gcore_subject PRIVATE -O0 -g)
  add_dependencies(fiber_tests fiber_gcore_subject)
  galpi_add_test(
    fiber.gcore
    COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/gcore_test.py ${GALPI_GDB}
            $<TARGET_FILE:fiber_gcore_subject>
    LABELS fiber)
endif()
