find_package(LibArchive REQUIRED)

winnow_test(command winnow_command winnow_device LibArchive::LibArchive)
add_dependencies(command_test hip_stand_in)
