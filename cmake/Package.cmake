# What is installed besides the libraries, and the archive that `cpack` makes of it all.

include(CMakePackageConfigHelpers)

# A part that was left out takes its headers with it.
get_property(left_out GLOBAL PROPERTY GALPI_LEFT_OUT)
set(exclusions "")
foreach(part IN LISTS left_out)
  list(APPEND exclusions REGEX "/include/galpi/${part}(\\.hpp)?$" EXCLUDE)
endforeach()
install(DIRECTORY include/galpi TYPE INCLUDE ${exclusions})
install(FILES tools/gdb/galpi_gdb.py DESTINATION ${CMAKE_INSTALL_DATADIR}/galpi)

write_basic_package_version_file(package/galpi-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/galpi-config.cmake cmake/galpi-compiler-check.cmake
              ${PROJECT_BINARY_DIR}/package/galpi-config-version.cmake
        DESTINATION ${GALPI_INSTALL_CMAKEDIR})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES /\\.git /build/ __pycache__ _cache/)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
