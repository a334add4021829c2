winnow_test(device winnow_device)
add_dependencies(device_test hip_stand_in)
