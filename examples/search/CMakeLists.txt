galpi_add_example(search LIBRARIES galpi::test)
