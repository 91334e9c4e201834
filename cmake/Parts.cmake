# Declaring galpi's libraries and optional parts. docs/contributing.md shows a whole part.

include(GNUInstallDirs)

if(GALPI_REQUIRE_PARTS)
  message(STATUS "galpi: a missing dependency is an error")
endif()

# galpi_glob(<variable> <folder>...)
# The *.cpp files directly in the folders. Adding or removing one reconfigures the build.
function(galpi_glob variable)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# galpi_hash_sources(<variable>)
# 16 hexadecimal digits that tell this version of galpi's sources from others, as of configuring.
function(galpi_hash_sources variable)
  file(GLOB_RECURSE sources ${galpi_SOURCE_DIR}/include/*.hpp ${galpi_SOURCE_DIR}/src/*.[ch]pp)
  set(hash "")
  foreach(source IN LISTS sources)
    file(READ ${source} text) # It drops the carriage returns of a checkout on Windows.
    string(SHA1 hash "${hash}${text}")
  endforeach()
  string(SUBSTRING ${hash} 0 16 hash)
  set(${variable} ${hash} PARENT_SCOPE)
endfunction()

# galpi_unite(<target>)
# Compiles the target's sources as few translation units. That is several times quicker, since most
# of the time goes on standard headers, and it inlines across files.
option(GALPI_UNITY_BUILD "Compile each target's sources together" ON)
function(galpi_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GALPI_UNITY_BUILD}
                                             UNITY_BUILD_BATCH_SIZE 16)
endfunction()

# galpi_subfolders(<variable>)
# The names of the current source folder's subfolders, but for those named after a part that was
# left out.
function(galpi_subfolders variable)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp */CMakeLists.txt)
  list(TRANSFORM files REPLACE "/.*" "" OUTPUT_VARIABLE folders)
  list(REMOVE_DUPLICATES folders)
  get_property(left_out GLOBAL PROPERTY GALPI_LEFT_OUT)
  list(REMOVE_ITEM folders ${left_out})
  set(${variable} ${folders} PARENT_SCOPE)
endfunction()

# galpi_add_part(<folder>)
# Adds the optional part in <folder>, named after it, unless GALPI_WITH_<NAME> is off.
function(galpi_add_part folder)
  file(GLOB present CONFIGURE_DEPENDS ${folder}/CMakeLists.txt)
  cmake_path(GET folder FILENAME part)
  string(TOUPPER GALPI_WITH_${part} wanted)
  option(${wanted} "Build the part in ${folder}/ if its dependencies are found" ON)
  set(left_out TRUE)
  if(present AND ${wanted})
    add_subdirectory(${folder})
    get_directory_property(left_out DIRECTORY ${folder} GALPI_LACKS_DEPENDENCY)
  endif()
  if(left_out)
    set_property(GLOBAL APPEND PROPERTY GALPI_LEFT_OUT ${part})
  endif()
endfunction()

# galpi_leave_out_unless(<found-variable> <dependency>)
# Unless the variable is true, says that the current folder is left out for want of <dependency>
# and returns from its CMakeLists.txt. With GALPI_REQUIRE_PARTS that is an error.
macro(galpi_leave_out_unless found dependency)
  if(NOT ${found})
    _galpi_leave_out("${dependency}")
    return()
  endif()
endmacro()

function(_galpi_leave_out dependency)
  file(RELATIVE_PATH folder ${galpi_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  if(GALPI_REQUIRE_PARTS)
    message(SEND_ERROR "galpi: ${folder}/ needs ${dependency}, which was not found")
  else()
    message(STATUS "galpi: leaving out ${folder}/: ${dependency} was not found")
  endif()
  set_property(DIRECTORY PROPERTY GALPI_LACKS_DEPENDENCY TRUE)
endfunction()

# galpi_add_library(<name> DESCRIPTION <text> SOURCES <file>... [PARTS <name>...]
#                   [FIND <find_package arguments>...] [PKG_CONFIG_LIBS <flag>...])
# Declares the target galpi_<name>, known to users as galpi::<name>, and installs it with a
# pkg-config file galpi-<name>.pc. It links galpi::galpi and PARTS; link the rest yourself. Each
# FIND entry, such as "Boost 1.81 COMPONENTS context", is looked up again by find_package(galpi).
# A library that finds Boost can be used only with the same release of that.
function(galpi_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" DESCRIPTION "SOURCES;PARTS;FIND;PKG_CONFIG_LIBS")
  if(name STREQUAL "galpi")
    set(target galpi)
    set(file_name galpi)
    set(requires "")
  else()
    set(target galpi_${name})
    set(file_name galpi-${name})
    set(requires galpi)
  endif()

  add_library(${target} ${arg_SOURCES})
  add_library(galpi::${name} ALIAS ${target})
  galpi_unite(${target})
  set_property(GLOBAL APPEND PROPERTY GALPI_LIBRARIES galpi::${name})
  target_link_libraries(${target} PUBLIC ${requires})
  foreach(part IN LISTS arg_PARTS)
    target_link_libraries(${target} PUBLIC galpi::${part})
    string(APPEND requires " galpi-${part}")
  endforeach()
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${galpi_SOURCE_DIR}/include>
                             PRIVATE ${galpi_SOURCE_DIR}/src)
  set(linkage_flag "")
  if(NOT BUILD_SHARED_LIBS)
    target_compile_definitions(${target} PUBLIC GALPI_STATIC)
    set(linkage_flag -DGALPI_STATIC)
  endif()
  # Position-independent even when static: a JNI library or a plug-in links it.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  set_target_properties(
    ${target}
    PROPERTIES EXPORT_NAME ${name}
               OUTPUT_NAME ${file_name}
               POSITION_INDEPENDENT_CODE ON
               CXX_VISIBILITY_PRESET hidden
               VISIBILITY_INLINES_HIDDEN ON
               VERSION ${galpi_VERSION}
               SOVERSION ${galpi_VERSION_MAJOR}.${galpi_VERSION_MINOR}
               INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)

  if(arg_FIND MATCHES "(^|;)Boost ")
    _galpi_pin_boost()
  endif()
  if(GALPI_INSTALL)
    _galpi_install_library()
  endif()
endfunction()

# A package manager may want the CMake package elsewhere in the prefix.
if(NOT DEFINED GALPI_INSTALL_CMAKEDIR)
  set(GALPI_INSTALL_CMAKEDIR ${CMAKE_INSTALL_LIBDIR}/cmake/galpi)
endif()

# Reads the variables of galpi_add_library. Each library has an export of its own, so that a user
# of one does not need the dependencies of another.
function(_galpi_install_library)
  install(TARGETS ${target} EXPORT ${target} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target} NAMESPACE galpi:: FILE targets.cmake
          DESTINATION ${GALPI_INSTALL_CMAKEDIR}/${name})

  list(TRANSFORM arg_FIND REPLACE "(.+)" "galpi_find_dependency(\\1)\n")
  list(TRANSFORM arg_FIND APPEND "galpi_need_boost(${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR})\n"
       REGEX "\\(Boost ")
  list(TRANSFORM arg_PARTS REPLACE "(.+)" "galpi_need_part(\\1)\n")
  string(JOIN "" find_dependencies ${arg_PARTS} ${arg_FIND})
  list(JOIN arg_PKG_CONFIG_LIBS " " extra_libs)
  file(RELATIVE_PATH include_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
       ${CMAKE_INSTALL_FULL_INCLUDEDIR})

  set(generated ${galpi_BINARY_DIR}/package/${name})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/part.cmake.in ${generated}/part.cmake @ONLY)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/part.pc.in ${generated}/${file_name}.pc @ONLY)
  install(FILES ${generated}/part.cmake DESTINATION ${GALPI_INSTALL_CMAKEDIR}/${name})
  install(FILES ${generated}/${file_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Reads the variables of galpi_add_library. Writes the header that platform/same_boost.hpp includes.
function(_galpi_pin_boost)
  set(folder ${galpi_BINARY_DIR}/generated)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/built_with_boost.hpp.in
                 ${folder}/galpi/built_with_boost.hpp @ONLY)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${folder}>)
  if(GALPI_INSTALL)
    install(FILES ${folder}/galpi/built_with_boost.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/galpi)
  endif()
endfunction()

# galpi_install_cmake_module(<file>)
# Installs a file of CMake functions, which find_package(galpi) then includes.
function(galpi_install_cmake_module file)
  if(GALPI_INSTALL)
    install(FILES ${file} DESTINATION ${GALPI_INSTALL_CMAKEDIR}/modules)
  endif()
endfunction()

# galpi_extend_with_parts(<target>)
# Adds each subfolder that has a CMakeLists.txt. Of the others, one named after a library part gives
# its sources to <target>, which then links that part.
function(galpi_extend_with_parts target)
  galpi_subfolders(folders)
  foreach(folder IN LISTS folders)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
      add_subdirectory(${folder})
    elseif(TARGET galpi::${folder})
      galpi_glob(sources ${folder})
      target_sources(${target} PRIVATE ${sources})
      target_link_libraries(${target} PRIVATE galpi::${folder})
    endif()
  endforeach()
endfunction()
