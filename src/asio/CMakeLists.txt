find_package(Boost 1.81 QUIET CONFIG)
galpi_leave_out_unless(Boost_FOUND "Boost.Asio 1.81")

# Fibers give more stack to blocking waits that nest through the application's handlers.
set(parts "")
if(TARGET galpi::fiber)
  set(parts fiber)
endif()

galpi_glob(sources . ../platform/asio)
galpi_add_library(
  asio
  DESCRIPTION "Boost.Asio's operations and executors in galpi's job tree"
  SOURCES ${sources}
  PARTS ${parts}
  FIND "Boost 1.81 CONFIG")
target_link_libraries(galpi_asio PUBLIC Boost::headers)
# It configures Boost.Process with macros.
set_source_files_properties(../platform/asio/child_process.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(parts)
  target_compile_definitions(galpi_asio PRIVATE GALPI_ASIO_HAS_FIBERS)
endif()
