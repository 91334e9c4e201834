# A program of its own, since it replaces operator new and pthread_create.
galpi_add_gtest(shortage LIBRARIES ${CMAKE_DL_LIBS})
target_include_directories(shortage_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_options(shortage_tests PRIVATE LINKER:--wrap=mmap)
# Clang's C++ driver links ThreadSanitizer's operator new, which cannot be replaced.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread" AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set_target_properties(shortage_tests PROPERTIES LINKER_LANGUAGE C)
endif()
