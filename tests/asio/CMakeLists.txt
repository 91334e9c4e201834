galpi_add_gtest(asio)
# GCC takes the template operator new of Asio's co_composed for a mismatch.
target_compile_options(asio_tests PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)

option(GALPI_TEST_NEWEST_BOOST "Also test what needs Boost 1.91, OpenSSL and redis-server" OFF)
if(GALPI_TEST_NEWEST_BOOST)
  add_subdirectory(newest_boost)
endif()
