# macOS on arm64, with the zig in the prefix GALPI_ZIG. It has Apple's C headers and a Mach-O linker,
# but nothing here can run the programs.

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(zig $ENV{GALPI_ZIG}/bin/zig)
set(CMAKE_C_COMPILER ${zig} cc -target aarch64-macos)
set(CMAKE_CXX_COMPILER ${zig} c++ -target aarch64-macos)
foreach(language C CXX)
  set(CMAKE_${language}_CREATE_STATIC_LIBRARY "\"${zig}\" ar rcs <TARGET> <OBJECTS>")
endforeach()
# CMake insists on one, though only installing would run it.
set(CMAKE_INSTALL_NAME_TOOL install_name_tool)
