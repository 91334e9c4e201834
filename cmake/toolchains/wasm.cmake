# WebAssembly without threads, with the Emscripten and the Node.js in the prefix GALPI_EMSCRIPTEN.

file(GLOB emscripten $ENV{GALPI_EMSCRIPTEN}/lib/emscripten-*/cmake/Modules/Platform/Emscripten.cmake)
set(CMAKE_CROSSCOMPILING_EMULATOR $ENV{GALPI_EMSCRIPTEN}/bin/node)
# The host has nlohmann-json, which is only headers.
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE BOTH)
include(${emscripten})
