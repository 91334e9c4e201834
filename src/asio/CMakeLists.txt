find_package(Boost 1.81 QUIET CONFIG)
galpi_leave_out_unless(Boost_FOUND "Boost.Asio 1.81")

galpi_glob(sources .)
galpi_add_library(
  asio
  DESCRIPTION "Boost.Asio's operations and executors in galpi's job tree"
  SOURCES ${sources}
  FIND "Boost 1.81 CONFIG")
target_link_libraries(galpi_asio PUBLIC Boost::headers)
