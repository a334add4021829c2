find_package(ZLIB REQUIRED)

winnow_library(worker PUBLIC winnow_protocol winnow_os winnow_toolchain PRIVATE winnow_rpc ZLIB::ZLIB)
