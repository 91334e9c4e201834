if(NOT TARGET galpi::fiber)
  return()
endif()

galpi_add_example(two_coroutines SOURCES two_coroutines.c LIBRARIES galpi::fiber)
set_target_properties(two_coroutines PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
