# What gateway and ingest share. It is built only for them.
if(NOT TARGET galpi::asio)
  return()
endif()

galpi_glob(sources .)
add_library(examples_common STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(examples_common PUBLIC ..)
target_link_libraries(examples_common PUBLIC galpi::asio)
galpi_reuse_galpi_header(examples_common examples_header)
