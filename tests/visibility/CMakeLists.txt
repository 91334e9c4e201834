# A user's program that hides its symbols. It matters most with a shared galpi and libc++, which
# tells types apart by the addresses of their symbols.

add_executable(visibility_test visibility_test.cpp)
target_link_libraries(visibility_test PRIVATE galpi::galpi)
set_target_properties(visibility_test PROPERTIES CXX_VISIBILITY_PRESET hidden
                                                 VISIBILITY_INLINES_HIDDEN ON)
galpi_add_output_test(visibility.hidden_program visibility_test.expected
                      COMMAND $<TARGET_FILE:visibility_test> LABELS visibility)
