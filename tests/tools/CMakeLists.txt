if(NOT TARGET galpi::command)
  return()
endif()

set(differential ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/differential.py
                 $<TARGET_FILE:galpi::command>)
galpi_add_test(tools.corpus COMMAND ${differential} corpus TIMEOUT 600 LABELS tools)
galpi_add_test(tools.generated COMMAND ${differential} generated 0 20 TIMEOUT 600 LABELS tools)

set(environment GALPI=$<TARGET_FILE:galpi::command> GALPI_RUNTIME=$<TARGET_FILE:galpi::galpi>
                GALPI_BUILD=${PROJECT_BINARY_DIR})
foreach(subject command explain machines examples cmake compiler headers)
  galpi_add_python_test(tools.${subject} ${subject}_test.py)
  set_tests_properties(tools.${subject} PROPERTIES LABELS tools TIMEOUT 300
                                                   ENVIRONMENT "${environment}")
endforeach()

add_subdirectory(bind)

file(GLOB check CONFIGURE_DEPENDS check/CMakeLists.txt)
if(check)
  add_subdirectory(check)
endif()
