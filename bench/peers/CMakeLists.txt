# Each peer is the target peer-NAME and the program bin/peer-NAME. Only `./dev bench` builds them:
# it installs what they need, and puts Go and the JDK on PATH.

set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL TRUE)

foreach(peer floor asio fiber)
  add_executable(peer-${peer} ${peer}.cpp)
  target_link_libraries(peer-${peer} PRIVATE Threads::Threads)
endforeach()
# galpi has an allocator of its own, so Asio gets a fast one too.
target_link_libraries(peer-asio PRIVATE -l:libtcmalloc_minimal.so.4)
target_link_libraries(peer-fiber PRIVATE boost_fiber boost_context)

set(bin ${galpi_BINARY_DIR}/bin)
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_custom_command(
  OUTPUT ${bin}/peer-go
  COMMAND go build -o ${bin}/peer-go ${here}/goroutines.go
  DEPENDS goroutines.go
  VERBATIM)
add_custom_target(peer-go DEPENDS ${bin}/peer-go)

# add_jvm_peer(<name> <source> <libraries> <compiler>...): the main class is named after the source.
function(add_jvm_peer name source libraries)
  cmake_path(GET source STEM main_class)
  set(classes ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(
    OUTPUT ${classes}/${main_class}.class
    COMMAND ${ARGN} -d ${classes} ${here}/${source}
    DEPENDS ${source}
    VERBATIM)
  add_custom_target(peer-${name} DEPENDS ${classes}/${main_class}.class)
  file(
    GENERATE
    OUTPUT ${bin}/peer-${name}
    CONTENT
      "#!/bin/sh\nexec \${PEER_JAVA:-java} $JVM_FLAGS -cp '${classes}${libraries}' ${main_class} \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()

add_jvm_peer(java VirtualThreads.java "" javac)

find_package(Kotlin QUIET)
galpi_leave_out_unless(Kotlin_FOUND "Kotlin")
add_jvm_peer(kotlin Kotlin.kt :${Kotlin_STDLIB_JAR}:${Kotlin_COROUTINES_JAR} ${Kotlin_COMPILER} -cp
             ${Kotlin_COROUTINES_JAR})
