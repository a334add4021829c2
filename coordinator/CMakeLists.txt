find_package(RocksDB REQUIRED)

winnow_library(coordinator PUBLIC winnow_protocol winnow_os
                           PRIVATE winnow_rpc RocksDB::rocksdb-shared)
