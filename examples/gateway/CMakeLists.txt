if(NOT TARGET galpi::asio)
  return()
endif()

add_executable(gateway gateway.cpp)
target_link_libraries(gateway PRIVATE examples_common)
galpi_reuse_galpi_header(gateway examples_header)

if(GALPI_BUILD_TESTS AND Python3_FOUND)
  galpi_add_test(
    example.gateway
    COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/gateway_test.py
            $<TARGET_FILE:gateway>
    LABELS example)
  galpi_add_test(
    example.gateway_load
    COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/load.py $<TARGET_FILE:gateway>
            --seconds 2 --connections 20 --deadline-ms 30000 --ignore-memory
    LABELS example)
endif()
