find_package(Boost REQUIRED)

winnow_library(coordinator PUBLIC winnow_protocol winnow_os
                           PRIVATE winnow_db winnow_toolchain winnow_rpc gRPC::grpc++_reflection OpenSSL::SSL
                                   RocksDB::rocksdb-shared winnow_html Boost::headers)
