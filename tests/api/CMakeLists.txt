if(NOT TARGET galpi::command OR NOT TARGET galpi::jni OR NOT TARGET galpi::asio)
  return()
endif()
cmake_path(GET GALPI_CLANG_LIBRARY PARENT_PATH clang_lib_dir)
find_library(GALPI_LIBCLANG NAMES clang-19 HINTS ${clang_lib_dir})
galpi_leave_out_unless(GALPI_LIBCLANG "libclang 19")

add_executable(list_api list_api.cpp)
target_include_directories(list_api SYSTEM PRIVATE ${GALPI_CLANG_INCLUDE_DIR})
target_link_libraries(list_api PRIVATE ${GALPI_LIBCLANG})
target_compile_options(list_api PRIVATE -O0)

set(include_dirs "$<JOIN:$<TARGET_PROPERTY:galpi::jni,INCLUDE_DIRECTORIES>,:>")
set(check ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/check_api.py $<TARGET_FILE:list_api>
          --include-dirs=${include_dirs})
galpi_add_test(api.is_kept COMMAND ${check} LABELS api)
galpi_add_test(
  api.check
  COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/check_api_test.py
          $<TARGET_FILE:list_api> ${include_dirs}
  LABELS api)
add_custom_target(update-api COMMAND ${check} --update VERBATIM)
