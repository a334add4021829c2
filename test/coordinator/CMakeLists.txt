winnow_test(coordinator winnow_model RocksDB::rocksdb-shared)
