# Each *.cpp here must fail to compile, and the first error of each mistake in it must have the text
# that its comment gives.

set(no_error_limit "")
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  set(no_error_limit -ferror-limit=0)
endif()

galpi_glob(sources .)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  string(REGEX MATCH "^[0-9]+" major_version ${CMAKE_CXX_COMPILER_VERSION})
  file(STRINGS ${source} only REGEX "^// only: ")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  if(only AND NOT only STREQUAL "// only: ${CMAKE_CXX_COMPILER_ID} ${major_version}")
    continue()
  endif()
  file(STRINGS ${source} needs REGEX "^// needs: ")
  list(TRANSFORM needs REPLACE "^// needs: " "")
  if(needs AND NOT TARGET ${needs})
    continue()
  endif()
  galpi_add_test(
    compile_errors.${name}
    COMMAND ${Python3_EXECUTABLE} ${GALPI_HARNESS}/expect_compile_error.py ${source}
            ${CMAKE_CXX_COMPILER} -std=c++${CMAKE_CXX_STANDARD} -I${galpi_SOURCE_DIR}/include
            ${no_error_limit}
    LABELS compile_errors)
endforeach()
