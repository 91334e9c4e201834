if(NOT TARGET galpi::command)
  return()
endif()

execute_process(
  COMMAND ${Python3_EXECUTABLE} -B -c "from differential import BUILDS; print(*BUILDS, sep=';')"
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  OUTPUT_VARIABLE builds OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS differential.py)

# One test lowers the programs, and a test for each compiler and its flags then builds and runs them.
foreach(programs corpus generated)
  set(differential
      ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/differential.py
      $<TARGET_FILE:galpi::command> ${programs} --keep ${CMAKE_CURRENT_BINARY_DIR}/${programs})
  galpi_add_test(tools.${programs}.lower COMMAND ${differential} --only lower TIMEOUT 600
                 LABELS tools)
  set_tests_properties(tools.${programs}.lower PROPERTIES FIXTURES_SETUP ${programs})
  foreach(build IN LISTS builds)
    galpi_add_test(tools.${programs}.${build} COMMAND ${differential} --only ${build} TIMEOUT 600
                   LABELS tools)
    set_tests_properties(tools.${programs}.${build} PROPERTIES FIXTURES_REQUIRED ${programs})
  endforeach()
endforeach()

set(environment GALPI=$<TARGET_FILE:galpi::command> GALPI_RUNTIME=$<TARGET_FILE:galpi::galpi>
                GALPI_BUILD=${PROJECT_BINARY_DIR})
foreach(subject command explain outline machines cmake compiler headers)
  galpi_add_python_test(tools.${subject} ${subject}_test.py)
  set_tests_properties(tools.${subject} PROPERTIES LABELS tools TIMEOUT 300
                                                   ENVIRONMENT "${environment}")
endforeach()
foreach(subject examples explain_run)
  galpi_add_python_cases(tools.${subject} ${subject}_test.py TIMEOUT 300 LABELS tools
                         ENVIRONMENT ${environment})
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
set_tests_properties(tools.page PROPERTIES LABELS tools TIMEOUT 300 ENVIRONMENT "${environment}")

add_subdirectory(bind)

file(GLOB check CONFIGURE_DEPENDS check/CMakeLists.txt)
if(check)
  add_subdirectory(check)
endif()
