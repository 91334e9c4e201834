# Natural code on every kind of dispatcher, Asio's among them.
if(TARGET galpi::asio AND TARGET galpi::fiber)
  galpi_add_gtest(safety LIBRARIES galpi::asio galpi::fiber)
  target_sources(safety_tests PRIVATE other_file/elements.cpp)
  set_source_files_properties(other_file/elements.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
