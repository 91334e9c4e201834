find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(GLib QUIET IMPORTED_TARGET glib-2.0)
endif()
galpi_leave_out_unless(GLib_FOUND "GLib")

galpi_add_example(glib_loop LIBRARIES PkgConfig::GLib)
