# What it costs to compile with galpi, and to lower.
if(NOT TARGET galpi::command)
  return()
endif()

# The workload compiles this by itself. Building it here too shows at once when it no longer compiles.
add_library(bench_operators OBJECT operators.cpp)
target_link_libraries(bench_operators PRIVATE galpi::galpi)

add_dependencies(benchmarks galpi_command)
file(
  GENERATE
  OUTPUT ${galpi_BINARY_DIR}/bin/galpi-bench-compile
  CONTENT
    "#!/bin/sh
exec '${CMAKE_CURRENT_SOURCE_DIR}/compile_times.py' '--compiler=${CMAKE_CXX_COMPILER}' \\
  '--galpi=$<TARGET_FILE:galpi::command>' \\
  '--includes=$<TARGET_PROPERTY:galpi::galpi,INTERFACE_INCLUDE_DIRECTORIES>' \"$@\"\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

add_executable(peer-lowered EXCLUDE_FROM_ALL ../main.cpp ../calls.cpp)
target_link_libraries(peer-lowered PRIVATE galpi::galpi)
set_property(TARGET peer-lowered PROPERTY EXPORT_COMPILE_COMMANDS FALSE)
galpi_lower(peer-lowered STRICT)
