# A copy of this folder builds by itself, against an installed galpi.
cmake_minimum_required(VERSION 3.25)
project(native_coroutine LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(galpi REQUIRED COMPONENTS jni fiber)
elseif(NOT (TARGET galpi::jni AND TARGET galpi::fiber AND GALPI_JAVA_JAR))
  return()
endif()

add_library(tens MODULE tens.cpp)
target_link_libraries(tens PRIVATE galpi::jni galpi::fiber)
galpi_add_jvm_program(native_coroutine MAIN Tens SOURCES Tens.java LIBRARY tens)

if(NOT PROJECT_IS_TOP_LEVEL)
  galpi_add_output_test(
    example.native_coroutine native_coroutine.expected
    COMMAND env JVM_FLAGS=-Xcheck:jni ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/native_coroutine
    LABELS example)
endif()
