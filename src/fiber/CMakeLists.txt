galpi_leave_out_unless(LINUX "Linux")
find_package(Boost 1.81 QUIET CONFIG COMPONENTS context)
galpi_leave_out_unless(Boost_FOUND "Boost.Context 1.81")

galpi_glob(sources . ../platform/fiber)
galpi_add_library(
  fiber
  DESCRIPTION "Stackful coroutines in galpi's job tree"
  SOURCES ${sources}
  FIND "Boost 1.81 CONFIG COMPONENTS context"
  PKG_CONFIG_LIBS -lboost_context)
target_link_libraries(galpi_fiber PUBLIC Boost::context)
# A switch is a few nanoseconds, so the extra jump on the way to Boost.Context would show.
target_compile_options(galpi_fiber PRIVATE -fno-plt)
