find_package(nlohmann_json 3 QUIET)
galpi_leave_out_unless(nlohmann_json_FOUND "nlohmann-json")

galpi_glob(sources interpreter)
if(NOT sources)
  return()
endif()
add_executable(galpi-trace ${sources})
target_link_libraries(galpi-trace PRIVATE galpi::test nlohmann_json::nlohmann_json)
