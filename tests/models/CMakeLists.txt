find_program(GALPI_SPIN spin)
galpi_leave_out_unless(GALPI_SPIN "the model checker Spin")

foreach(model WaitState QueueTicket LaneSteal PoolSleep)
  galpi_add_test(
    models.${model}
    COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/models_test.py ${model}
    LABELS models)
  set_tests_properties(models.${model} PROPERTIES ENVIRONMENT
                                                  "SPIN=${GALPI_SPIN};CC=${CMAKE_C_COMPILER}")
endforeach()
