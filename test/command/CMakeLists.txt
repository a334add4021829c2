find_package(LibArchive REQUIRED)

winnow_test(command winnow_command winnow_device LibArchive::LibArchive)
