# find_package(galpi [COMPONENTS test fiber asio jni])
# Without components, it gives every installed part whose dependencies are found.

include("${CMAKE_CURRENT_LIST_DIR}/galpi-compiler-check.cmake")

# Unlike find_dependency, a miss gives up only the part that is being loaded.
macro(galpi_find_dependency package)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    set(_galpi_${_galpi_part}_problem "needs ${package}, which was not found")
    return()
  endif()
endmacro()

# Boost's classes change from one release to the next. A mix would link, and then hang or crash.
macro(galpi_need_boost release)
  if(NOT "${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}" VERSION_EQUAL ${release})
    string(CONCAT _galpi_${_galpi_part}_problem
           "was built with Boost ${release}, but this project uses Boost ${Boost_VERSION}. Set "
           "Boost_DIR to the former, or build galpi again with -DBoost_DIR=${Boost_DIR}")
    if(NOT galpi_FIND_QUIETLY AND NOT galpi_FIND_REQUIRED_${_galpi_part})
      message(STATUS "Leaving out galpi::${_galpi_part}, which ${_galpi_${_galpi_part}_problem}")
    endif()
    return()
  endif()
endmacro()

macro(galpi_need_part other)
  include("${CMAKE_CURRENT_LIST_DIR}/../${other}/part.cmake")
  if(NOT galpi_${other}_FOUND)
    return()
  endif()
endmacro()

set(_galpi_parts ${galpi_FIND_COMPONENTS})
if(NOT _galpi_parts)
  file(GLOB _galpi_parts RELATIVE "${CMAKE_CURRENT_LIST_DIR}"
       "${CMAKE_CURRENT_LIST_DIR}/*/part.cmake")
  list(TRANSFORM _galpi_parts REPLACE "/.*" "")
endif()
list(PREPEND _galpi_parts galpi)
list(REMOVE_DUPLICATES _galpi_parts)

foreach(_galpi_part IN LISTS _galpi_parts)
  set(_galpi_${_galpi_part}_problem "is not in this installation")
  include("${CMAKE_CURRENT_LIST_DIR}/${_galpi_part}/part.cmake" OPTIONAL)
  if(NOT galpi_${_galpi_part}_FOUND
     AND (_galpi_part STREQUAL "galpi" OR galpi_FIND_REQUIRED_${_galpi_part}))
    set(galpi_FOUND FALSE)
    set(galpi_NOT_FOUND_MESSAGE "galpi::${_galpi_part} ${_galpi_${_galpi_part}_problem}")
    return()
  endif()
endforeach()

file(GLOB _galpi_modules "${CMAKE_CURRENT_LIST_DIR}/modules/*.cmake")
foreach(_galpi_module IN LISTS _galpi_modules)
  include("${_galpi_module}")
endforeach()
