winnow_test(simulation winnow_model)
target_compile_options(simulation_test PRIVATE -O1)
