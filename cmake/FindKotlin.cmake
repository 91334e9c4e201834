# find_package(Kotlin): a Kotlin distribution. It is GALPI_KOTLIN_HOME from the environment, the one
# that ./dev installs, or the one whose kotlinc is on PATH.
#
#   Kotlin_COMPILER         kotlinc
#   Kotlin_STDLIB_JAR       the standard library
#   Kotlin_COROUTINES_JAR   the copy of kotlinx.coroutines that comes with the compiler

set(_kotlin_in_cache galpi/kotlin/node_modules/kotlin-compiler/bin)
find_program(Kotlin_COMPILER kotlinc
             HINTS $ENV{GALPI_KOTLIN_HOME}/bin $ENV{XDG_CACHE_HOME}/${_kotlin_in_cache}
                   $ENV{HOME}/.cache/${_kotlin_in_cache})
if(Kotlin_COMPILER)
  file(REAL_PATH ${Kotlin_COMPILER} _kotlin_compiler)
  cmake_path(SET Kotlin_HOME NORMALIZE ${_kotlin_compiler}/../..)
  find_file(Kotlin_STDLIB_JAR kotlin-stdlib.jar PATHS ${Kotlin_HOME}/lib NO_DEFAULT_PATH)
  find_file(Kotlin_COROUTINES_JAR kotlinx-coroutines-core-jvm.jar PATHS ${Kotlin_HOME}/lib
            NO_DEFAULT_PATH)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  Kotlin
  REQUIRED_VARS Kotlin_COMPILER Kotlin_STDLIB_JAR Kotlin_COROUTINES_JAR
  REASON_FAILURE_MESSAGE "Put kotlinc on PATH, or set GALPI_KOTLIN_HOME to a Kotlin distribution.")
