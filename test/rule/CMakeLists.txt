find_package(ZLIB REQUIRED)

winnow_test(rule winnow_replay ZLIB::ZLIB)
