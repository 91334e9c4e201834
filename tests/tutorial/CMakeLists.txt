# The tutorial's project is built by its own CMakeLists.txt, and does what the page says.

if(NOT TARGET galpi::command OR NOT TARGET galpi::asio OR NOT GALPI_KOTLIN_JAR)
  return()
endif()

set(project ${CMAKE_CURRENT_BINARY_DIR}/sitewatch)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS listings.py
                                       ${galpi_SOURCE_DIR}/docs/tutorial.md)
execute_process(COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/listings.py ${project}
                COMMAND_ERROR_IS_FATAL ANY)

block()
  # Its find_package(galpi) has nothing to do, since this build has the targets already.
  set(galpi_DIR ${CMAKE_CURRENT_BINARY_DIR})
  file(CONFIGURE OUTPUT galpi-config.cmake CONTENT "")
  # The reader sets none of these.
  unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  unset(CMAKE_LIBRARY_OUTPUT_DIRECTORY)
  set(CMAKE_CXX_FLAGS_RELEASE "")
  add_subdirectory(${project} ${project}/build)
endblock()

get_directory_property(steps DIRECTORY ${project} BUILDSYSTEM_TARGETS)
list(FILTER steps INCLUDE REGEX "^step")
foreach(step IN LISTS steps)
  get_target_property(type ${step} TYPE)
  if(type STREQUAL EXECUTABLE)
    galpi_reuse_galpi_header(${step} guide_header)
  endif()
endforeach()

foreach(case IN ITEMS Transcripts Sitewatch)
  galpi_add_test(
    tutorial.${case}
    COMMAND ${CMAKE_COMMAND} -E env PROJECT=${project} GALPI=$<TARGET_FILE:galpi::command>
            ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/tutorial_test.py ${case}
    LABELS tutorial)
endforeach()
