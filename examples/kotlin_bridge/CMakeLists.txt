# A copy of this folder builds by itself, against an installed galpi.
cmake_minimum_required(VERSION 3.25)
project(kotlin_bridge LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(galpi REQUIRED COMPONENTS jni)
elseif(NOT (TARGET galpi::jni AND GALPI_KOTLIN_JAR))
  return()
endif()

add_library(hasher MODULE hasher.cpp)
target_link_libraries(hasher PRIVATE galpi::jni)
galpi_add_jvm_program(kotlin_bridge MAIN MainKt SOURCES Main.kt LIBRARY hasher)

if(NOT PROJECT_IS_TOP_LEVEL)
  galpi_add_output_test(
    example.kotlin_bridge kotlin_bridge.pattern
    COMMAND env JVM_FLAGS=-Xcheck:jni ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kotlin_bridge
            ${CMAKE_CURRENT_SOURCE_DIR}
    LABELS example)
endif()
