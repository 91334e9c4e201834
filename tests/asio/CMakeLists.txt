galpi_add_gtest(asio)

option(GALPI_TEST_NEWEST_BOOST "Also test what needs Boost 1.91, OpenSSL and redis-server" OFF)
if(GALPI_TEST_NEWEST_BOOST)
  add_subdirectory(newest_boost)
endif()
