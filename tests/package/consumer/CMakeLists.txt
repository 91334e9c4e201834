# A user's project, which gets galpi in the way that FROM names.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(FROM STREQUAL "package")
  find_package(galpi 0.1 REQUIRED ${COMPONENTS})
elseif(FROM STREQUAL "subdirectory")
  add_subdirectory(${CHECKOUT} galpi)
endif()

foreach(target galpi_gtest galpi-trace galpi-bench bus_ticket)
  if(TARGET ${target})
    message(FATAL_ERROR "galpi added its own ${target} to a user's build")
  endif()
endforeach()
if(CMAKE_BUILD_TYPE OR CMAKE_COMPILE_WARNING_AS_ERROR)
  message(FATAL_ERROR "galpi changed the settings of a user's build")
endif()
if(NOT TARGET galpi::test)
  message(FATAL_ERROR "galpi::test is missing")
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE galpi::galpi)
