winnow_test(runner winnow_kernel)
add_dependencies(runner_test hip_stand_in)
