if(NOT TARGET galpi::asio)
  return()
endif()

find_package(CURL 7.85 QUIET)
galpi_leave_out_unless(CURL_FOUND "libcurl 7.85")
find_package(PostgreSQL QUIET)
galpi_leave_out_unless(PostgreSQL_FOUND "libpq")

galpi_glob(sources .)
add_executable(ingest ${sources})
target_link_libraries(ingest PRIVATE examples_common CURL::libcurl PostgreSQL::PostgreSQL)
galpi_reuse_galpi_header(ingest examples_header)

if(GALPI_BUILD_TESTS AND Python3_FOUND)
  galpi_add_test(
    example.ingest
    COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/ingest_test.py
            $<TARGET_FILE:ingest>
    LABELS example)
  set(load_options --seconds 3 --connections 20)
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    list(APPEND load_options --ignore-memory)
  endif()
  galpi_add_test(
    example.ingest_load
    COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/load.py $<TARGET_FILE:ingest>
            ${load_options}
    LABELS example)
endif()
