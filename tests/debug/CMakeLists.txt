set(sources dump_test.cpp explore_test.cpp metrics_test.cpp watchdog_test.cpp)
if(TARGET galpi::fiber)
  list(APPEND sources fiber_dump_test.cpp)
endif()
galpi_add_gtest(debug SOURCES ${sources} LIBRARIES $<TARGET_NAME_IF_EXISTS:galpi::fiber>)

# The program that the scripts below look at. gdb needs its debug information to show locals.
add_executable(debug_subject subject.cpp)
target_link_libraries(debug_subject PRIVATE galpi::galpi)
galpi_add_test(debug.process COMMAND ${Python3_EXECUTABLE} -B
               ${CMAKE_CURRENT_SOURCE_DIR}/process_test.py $<TARGET_FILE:debug_subject>)

# A sanitizer's shadow memory would make the core file enormous.
if(GALPI_BUILD_EXAMPLES AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  find_program(GALPI_GDB gdb)
  galpi_leave_out_unless(GALPI_GDB "gdb")
  target_compile_options(debug_subject PRIVATE -O0 -g)
  galpi_add_test(
    debug.gdb
    COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/gdb_test.py ${GALPI_GDB}
            $<TARGET_FILE:deadlock> $<TARGET_FILE:debug_subject>)
endif()
