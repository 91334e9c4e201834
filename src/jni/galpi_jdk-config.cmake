# Gives JNI::JNI, which is only headers: the JVM that loads a library provides the rest. FindJNI
# does not look beside the javac on PATH, and so misses Debian's JDK.

function(_galpi_find_jni)
  find_program(Java_JAVAC_EXECUTABLE javac HINTS ${JAVA_HOME}/bin $ENV{JAVA_HOME}/bin)
  if(Java_JAVAC_EXECUTABLE AND NOT JAVA_HOME)
    file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
    cmake_path(SET JAVA_HOME NORMALIZE ${javac}/../..)
  endif()
  find_package(JNI QUIET OPTIONAL_COMPONENTS JVM)
endfunction()

_galpi_find_jni()
if(NOT TARGET JNI::JNI)
  set(galpi_jdk_FOUND FALSE)
endif()
