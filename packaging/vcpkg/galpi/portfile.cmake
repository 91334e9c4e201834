# galpi::galpi and galpi::test, from the checkout that this file is in.
get_filename_component(checkout "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

vcpkg_cmake_configure(
  SOURCE_PATH "${checkout}"
  OPTIONS -DGALPI_BUILD_TESTS=OFF
          -DGALPI_BUILD_EXAMPLES=OFF
          -DGALPI_BUILD_BENCH=OFF
          # A part would take its dependency from the system, without vcpkg's knowledge.
          -DGALPI_WITH_FIBER=OFF
          -DGALPI_WITH_ASIO=OFF
          -DGALPI_WITH_JNI=OFF
          -DGALPI_WITH_JVM=OFF
          -DGALPI_WITH_TOOLS=OFF
          -DGALPI_INSTALL_CMAKEDIR=share/galpi
          -DCMAKE_COMPILE_WARNING_AS_ERROR=OFF)
vcpkg_cmake_install()

# The correction assumes that no targets file is in a subfolder, and each of galpi's is.
vcpkg_cmake_config_fixup(NO_PREFIX_CORRECTION)
file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/debug/include" "${CURRENT_PACKAGES_DIR}/debug/share")
# The debug libraries share the headers of the others.
file(GLOB debug_pc_files "${CURRENT_PACKAGES_DIR}/debug/lib/pkgconfig/*.pc")
foreach(pc_file IN LISTS debug_pc_files)
  vcpkg_replace_string("${pc_file}" "/../../include" "/../../../include")
endforeach()
vcpkg_fixup_pkgconfig()

file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/usage" DESTINATION "${CURRENT_PACKAGES_DIR}/share/galpi")
# vcpkg refuses a port without this file.
file(WRITE "${CURRENT_PACKAGES_DIR}/share/galpi/copyright" "galpi's sources state no licence.\n")
