cmake_minimum_required(VERSION 3.25)
project(starter LANGUAGES CXX)

# Take an installed galpi if there is one. Otherwise fetch it, and build it with this project.
set(GALPI_GIT_URL "" CACHE STRING "The git repository to fetch galpi from, if it is not installed")
set(GALPI_GIT_TAG main CACHE STRING "The branch, tag or commit of galpi to fetch")
find_package(galpi 0.1 QUIET COMPONENTS test)
if(galpi_FOUND)
  message(STATUS "Using the galpi that is installed in ${galpi_DIR}")
elseif(GALPI_GIT_URL)
  message(STATUS "Fetching galpi from ${GALPI_GIT_URL}")
  include(FetchContent)
  FetchContent_Declare(galpi GIT_REPOSITORY ${GALPI_GIT_URL} GIT_TAG ${GALPI_GIT_TAG})
  FetchContent_MakeAvailable(galpi)
else()
  message(FATAL_ERROR "galpi 0.1 was not found. Pass -DCMAKE_PREFIX_PATH=<where it is installed>, "
                      "or -DGALPI_GIT_URL=<its git repository> to have it fetched.")
endif()

add_library(prices prices.cpp)
target_include_directories(prices PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(prices PUBLIC galpi::galpi)

add_executable(cheapest main.cpp)
target_link_libraries(cheapest PRIVATE prices)

enable_testing()
add_executable(prices_test prices_test.cpp)
target_link_libraries(prices_test PRIVATE prices galpi::test)
add_test(NAME prices COMMAND prices_test)

# Every build looks for the coroutine bugs that compilers accept, and fails if it finds one.
if(TARGET galpi::command)
  galpi_check(prices)
  galpi_check(cheapest)
  galpi_check(prices_test)
else()
  message(WARNING "The coroutines will not be checked: this galpi was built without the `galpi` "
                  "command, which needs Clang 19's libraries. See README.md.")
endif()
