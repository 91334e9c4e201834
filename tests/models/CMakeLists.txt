find_program(GALPI_SPIN spin)
galpi_leave_out_unless(GALPI_SPIN "the model checker Spin")

galpi_add_python_cases(models models_test.py LABELS models
                       ENVIRONMENT SPIN=${GALPI_SPIN} CC=${CMAKE_C_COMPILER})
