if(NOT TARGET galpi::command)
  return()
endif()

set(differential ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/differential.py
                 $<TARGET_FILE:galpi::command>)
galpi_add_test(tools.corpus COMMAND ${differential} corpus TIMEOUT 600 LABELS tools)
galpi_add_test(tools.generated COMMAND ${differential} generated 0 20 TIMEOUT 600 LABELS tools)

set(environment GALPI=$<TARGET_FILE:galpi::command> GALPI_RUNTIME=$<TARGET_FILE:galpi::galpi>
                GALPI_BUILD=${PROJECT_BINARY_DIR})
foreach(subject command explain outline machines examples cmake compiler headers)
  galpi_add_python_test(tools.${subject} ${subject}_test.py)
  set_tests_properties(tools.${subject} PROPERTIES LABELS tools TIMEOUT 300
                                                   ENVIRONMENT "${environment}")
endforeach()

# Debian's Selenium is seen only by Debian's Python, which need not be the first on PATH.
function(_galpi_has_selenium result python)
  execute_process(COMMAND ${python} -c "import selenium" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(selenium_python python3 VALIDATOR _galpi_has_selenium NO_CACHE)
block()
  if(selenium_python)
    set(Python3_EXECUTABLE ${selenium_python})
  endif()
  galpi_add_python_test(tools.page page_test.py)
endblock()
galpi_add_python_test(tools.explain_run explain_run_test.py)
set_tests_properties(tools.page tools.explain_run PROPERTIES LABELS tools TIMEOUT 300
                                                             ENVIRONMENT "${environment}")

add_subdirectory(bind)

file(GLOB check CONFIGURE_DEPENDS check/CMakeLists.txt)
if(check)
  add_subdirectory(check)
endif()
