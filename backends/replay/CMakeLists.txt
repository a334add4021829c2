find_package(ZLIB REQUIRED)

winnow_library(replay PUBLIC winnow_backends PRIVATE simdjson::simdjson ZLIB::ZLIB)
winnow_messages(winnow_replay replay.proto)
