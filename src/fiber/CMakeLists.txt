galpi_leave_out_unless(LINUX "Linux")
find_package(Boost 1.81 QUIET CONFIG COMPONENTS context)
galpi_leave_out_unless(Boost_FOUND "Boost.Context 1.81")

# Boost's headers do not record whether its assembly switches x86-64 shadow stacks, and a wrong
# guess is fatal either way. So look in the library for SAVEPREVSSP, which ends such a switch.
get_target_property(is_prebuilt Boost::context IMPORTED)
if(is_prebuilt AND NOT DEFINED GALPI_BOOST_SWITCHES_SHADOW_STACKS)
  get_target_property(library Boost::context LOCATION)
  if(EXISTS "${library}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library})
    file(READ ${library} machine_code HEX)
  endif()
  if("${machine_code}" MATCHES "f30f01ea")
    set(GALPI_BOOST_SWITCHES_SHADOW_STACKS ON)
    # These two save the shadow stack's pointer twice and restore it once, so every switch crashes.
    if(Boost_VERSION VERSION_GREATER_EQUAL 1.85 AND Boost_VERSION VERSION_LESS 1.87)
      galpi_leave_out_unless(FALSE "a Boost.Context with working shadow stacks (not 1.85 or 1.86)")
    endif()
  endif()
endif()

galpi_glob(sources . ../platform/fiber)
galpi_add_library(
  fiber
  DESCRIPTION "Stackful coroutines in galpi's job tree"
  SOURCES ${sources}
  FIND "Boost 1.81 CONFIG COMPONENTS context"
  PKG_CONFIG_LIBS -lboost_context)
target_link_libraries(galpi_fiber PUBLIC Boost::context)
# A switch is a few nanoseconds, so the extra jump on the way to Boost.Context would show.
target_compile_options(galpi_fiber PRIVATE -fno-plt)
target_compile_definitions(
  galpi_fiber
  PRIVATE GALPI_BOOST_SWITCHES_SHADOW_STACKS=$<BOOL:${GALPI_BOOST_SWITCHES_SHADOW_STACKS}>)
