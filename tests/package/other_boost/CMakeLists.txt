# A user's project that needs the parts in COMPONENTS, or else takes those that it can get.
cmake_minimum_required(VERSION 3.25)
project(other_boost LANGUAGES CXX)

find_package(galpi REQUIRED ${COMPONENTS})
if(COMPONENTS)
  add_executable(timer timer.cpp)
  target_link_libraries(timer PRIVATE galpi::asio)
elseif(TARGET galpi::asio OR TARGET galpi::fiber OR NOT TARGET galpi::galpi)
  message(FATAL_ERROR "only the parts that use Boost should be left out")
endif()
