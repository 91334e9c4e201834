# The page of `galpi explain`, and the recorder that it compiles into a program, go into the
# command as text.
block()
  set(constants "")
  macro(_galpi_embed name)
    string(APPEND constants "inline constexpr const char* ${name} =")
    foreach(file ${ARGN})
      cmake_path(SET path NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/${file}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
      file(READ "${path}" text)
      string(APPEND constants " R\"embedded(${text})embedded\"")
    endforeach()
    string(APPEND constants ";\n")
  endmacro()

  set(scripts data dom light code states layout list story player main)
  list(TRANSFORM scripts REPLACE ".+" "page/\\0.js")
  _galpi_embed(script ${scripts})
  _galpi_embed(style page/page.css)
  _galpi_embed(page page/page.html)
  _galpi_embed(recorder recorder/recorder.cpp)
  _galpi_embed(events recorder/events.hpp)
  _galpi_embed(watch ../lower/support/watch.hpp)
  file(CONFIGURE OUTPUT explain_files.inc @ONLY
       CONTENT "#pragma once\nnamespace galpi::tool::embedded {\n@constants@}\n")
endblock()

# Where an installation has the runtime, seen from the command's folder.
include(GNUInstallDirs)
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH include_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT explain_folders.inc @ONLY CONTENT [[
#define GALPI_LIB_FROM_BIN "@lib_from_bin@"
#define GALPI_INCLUDE_FROM_BIN "@include_from_bin@"
]])
