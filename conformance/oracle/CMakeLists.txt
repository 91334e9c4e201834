# Programs that are not among the cases, run on the oracle as the test runs.

find_package(Kotlin QUIET)
galpi_leave_out_unless(Kotlin_FOUND "Kotlin")

foreach(tier IN LISTS tiers)
  galpi_add_test(
    conformance.${tier}.generated
    COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/../compare --tier ${tier} --seed 2
            --count 1000 --interpreter $<TARGET_FILE:galpi-trace>
    TIMEOUT 600
    LABELS conformance)
  # The lock lets one test compile the oracle for all.
  set_tests_properties(conformance.${tier}.generated
                       PROPERTIES ENVIRONMENT GALPI_KOTLIN_HOME=${Kotlin_HOME} RESOURCE_LOCK oracle)
endforeach()
