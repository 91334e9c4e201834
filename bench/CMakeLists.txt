# What `./dev bench` builds of galpi. A part with a program of its own, bin/galpi-bench-NAME, adds
# itself with add_dependencies.
add_custom_target(benchmarks)

galpi_glob(sources .)
add_executable(galpi-bench ${sources})
target_include_directories(galpi-bench PRIVATE .)
target_link_libraries(galpi-bench PRIVATE galpi::galpi)
add_dependencies(benchmarks galpi-bench)
galpi_extend_with_parts(galpi-bench)
