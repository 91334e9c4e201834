# use_task with the tokens and the libraries that Boost 1.81 lacks.

find_package(Boost 1.91 REQUIRED CONFIG COMPONENTS charconv)
find_package(OpenSSL REQUIRED)
find_program(GALPI_REDIS_SERVER redis-server REQUIRED)

galpi_add_gtest(newest_boost LIBRARIES galpi::asio Boost::charconv OpenSSL::SSL)
target_compile_definitions(newest_boost_tests PRIVATE REDIS_SERVER="${GALPI_REDIS_SERVER}")
