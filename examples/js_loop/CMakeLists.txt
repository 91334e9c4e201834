if(EMSCRIPTEN)
  galpi_add_example(js_loop)
endif()
