# The galpi command. Clang's own CMake package is not used: it fails unless every LLVM tool is
# installed, while only two shared libraries are wanted here.
find_program(GALPI_CLANG_DRIVER NAMES clang++-19 DOC "Clang 19, whose libraries the command uses")
if(GALPI_CLANG_DRIVER)
  file(REAL_PATH "${GALPI_CLANG_DRIVER}" clang_binary)
  cmake_path(GET clang_binary PARENT_PATH clang_bin_dir)
  cmake_path(GET clang_bin_dir PARENT_PATH clang_prefix)
  find_path(GALPI_CLANG_INCLUDE_DIR clang/Tooling/Tooling.h HINTS "${clang_prefix}/include")
  find_path(GALPI_LLVM_INCLUDE_DIR llvm/Support/JSON.h HINTS "${clang_prefix}/include")
  find_library(GALPI_CLANG_LIBRARY NAMES clang-cpp libclang-cpp.so.19.1 HINTS "${clang_prefix}/lib")
  find_library(GALPI_LLVM_LIBRARY NAMES LLVM-19 HINTS "${clang_prefix}/lib")
endif()
galpi_leave_out_unless(GALPI_CLANG_DRIVER "Clang 19")
galpi_leave_out_unless(GALPI_CLANG_INCLUDE_DIR "Clang 19's headers")
galpi_leave_out_unless(GALPI_LLVM_INCLUDE_DIR "LLVM 19's headers")
galpi_leave_out_unless(GALPI_CLANG_LIBRARY "libclang-cpp 19")
galpi_leave_out_unless(GALPI_LLVM_LIBRARY "libLLVM 19")
execute_process(COMMAND "${GALPI_CLANG_DRIVER}" -print-resource-dir
  OUTPUT_VARIABLE clang_resource_dir OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

# The code that lowered files begin with goes into the command as text, in the order of `Support`.
set(support_code "")
foreach(piece machine by_address lists packs ranges variants captures watch)
  set(header "${CMAKE_CURRENT_SOURCE_DIR}/galpi/lower/support/${piece}.hpp")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(READ "${header}" text)
  string(APPEND support_code "R\"support(${text})support\",\n")
endforeach()
file(CONFIGURE OUTPUT support_code.inc CONTENT "@support_code@" @ONLY)

include(galpi/explain/embed.cmake)

galpi_glob(sources galpi galpi/*)
add_executable(galpi_command ${sources})
galpi_unite(galpi_command)
set_target_properties(galpi_command PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP others)
foreach(group bind lower)
  galpi_glob(members galpi/${group})
  set_source_files_properties(${members} PROPERTIES UNITY_GROUP ${group})
endforeach()
add_executable(galpi::command ALIAS galpi_command)
set_target_properties(galpi_command PROPERTIES
  OUTPUT_NAME galpi
  EXPORT_NAME command
  INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_features(galpi_command PRIVATE cxx_std_20)
target_include_directories(galpi_command PRIVATE galpi "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(galpi_command SYSTEM PRIVATE
  "${GALPI_CLANG_INCLUDE_DIR}" "${GALPI_LLVM_INCLUDE_DIR}")
target_link_libraries(galpi_command PRIVATE "${GALPI_CLANG_LIBRARY}" "${GALPI_LLVM_LIBRARY}")
target_precompile_headers(galpi_command PRIVATE
  <clang/AST/ASTContext.h> <clang/AST/DeclTemplate.h> <clang/AST/ExprCXX.h> <clang/AST/StmtCXX.h>
  <clang/Frontend/CompilerInstance.h>)
# ccache can reuse a precompiled header only if it holds no timestamp.
target_compile_options(galpi_command PRIVATE
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
target_compile_definitions(galpi_command PRIVATE
  GALPI_VERSION="${PROJECT_VERSION}"
  GALPI_CLANG_DRIVER="${clang_bin_dir}/clang++"
  GALPI_CLANG_RESOURCE_DIR="${clang_resource_dir}")

# `galpi bind` looks for galpi's headers where an installation has them.
if(PROJECT_IS_TOP_LEVEL AND NOT EXISTS ${PROJECT_BINARY_DIR}/include)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC RESULT ignored)
endif()

include(../cmake/GalpiLower.cmake)
galpi_install_cmake_module(../cmake/GalpiLower.cmake)
include(../cmake/GalpiCheck.cmake)
galpi_install_cmake_module(../cmake/GalpiCheck.cmake)
if(GALPI_INSTALL)
  install(TARGETS galpi_command EXPORT galpi_command)
  install(EXPORT galpi_command NAMESPACE galpi:: DESTINATION ${GALPI_INSTALL_CMAKEDIR}/command)
endif()
