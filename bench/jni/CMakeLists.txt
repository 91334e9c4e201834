if(NOT GALPI_KOTLIN_JAR)
  return()
endif()

add_library(bench_bridged MODULE bridged.cpp)
target_link_libraries(bench_bridged PRIVATE galpi::jni)
add_library(bench_by_hand MODULE by_hand.cpp)
find_package(galpi_jdk QUIET REQUIRED CONFIG)
target_link_libraries(bench_by_hand PRIVATE JNI::JNI Threads::Threads)

# One compilation serves galpi and the peer, and only `./dev bench` pays for it.
galpi_add_jvm_program(galpi-bench-jvm MAIN WorkloadsKt SOURCES Workloads.kt LIBRARY bench_bridged)
set_property(TARGET galpi-bench-jvm PROPERTY EXCLUDE_FROM_ALL TRUE)
add_dependencies(benchmarks galpi-bench-jvm)

add_custom_target(peer-jni)
add_dependencies(peer-jni galpi-bench-jvm bench_by_hand)
set(bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(
  GENERATE
  OUTPUT ${bin}/peer-jni
  CONTENT "#!/bin/sh\nJVM_FLAGS=\"$JVM_FLAGS -Dpeer=jni\" exec '${bin}/galpi-bench-jvm' \"$@\"\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
