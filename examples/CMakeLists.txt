# It pays only where many examples are built, and `./dev run` builds one.
if(GALPI_BUILD_TESTS)
  galpi_add_precompiled_header(examples_header galpi/galpi.hpp LIBRARIES galpi::galpi)
endif()

galpi_glob(sources .)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  galpi_add_example(${name})
endforeach()

set(GALPI_EXAMPLES_SKIP "" CACHE STRING "The folders of examples/ not to build")
galpi_subfolders(folders)
list(REMOVE_ITEM folders ${GALPI_EXAMPLES_SKIP})
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
