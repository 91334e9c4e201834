# galpi as a guest: in plug-ins, at exit, across a fork and under the system's limits.
galpi_leave_out_unless(LINUX "Linux")

# Twice, since the system would load one file only once.
foreach(plugin first_plugin second_plugin)
  add_library(${plugin} MODULE plugins/plugin.cpp)
  # In place of the libraries that every test program gets, which are not for a plug-in.
  set_property(TARGET ${plugin} PROPERTY LINK_LIBRARIES galpi::galpi)
  # GCC's unique symbols would keep the library loaded.
  target_compile_options(${plugin} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
endforeach()

galpi_add_gtest(process LIBRARIES ${CMAKE_DL_LIBS})
target_compile_definitions(process_tests PRIVATE FIRST_PLUGIN="$<TARGET_FILE:first_plugin>"
                                                 SECOND_PLUGIN="$<TARGET_FILE:second_plugin>")
add_dependencies(process_tests first_plugin second_plugin)

# A host that has no galpi of its own.
add_executable(plugin_host plugins/host.cpp)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
foreach(scene reload strict-seccomp exit)
  galpi_add_test(process.plugin_host.${scene} LABELS process
                 COMMAND plugin_host ${scene} $<TARGET_FILE:first_plugin>)
endforeach()
# What glibc caches for each thread would count as in use.
set_tests_properties(process.plugin_host.reload PROPERTIES ENVIRONMENT
                                                           GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
