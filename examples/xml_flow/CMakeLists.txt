if(NOT TARGET galpi::fiber)
  return()
endif()
find_package(EXPAT QUIET)
galpi_leave_out_unless(EXPAT_FOUND "Expat")

galpi_add_example(xml_flow LIBRARIES galpi::fiber EXPAT::EXPAT)
