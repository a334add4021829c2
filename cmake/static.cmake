# Loading gRPC, Protobuf, abseil and RocksDB as 50 shared libraries takes 12 ms, which a small job
# pays three times over. So their archives are linked in. OpenSSL stays shared, for its updates.
get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "^(absl|gRPC|protobuf|RocksDB)::")
foreach(target ${imported})
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "SHARED_LIBRARY|UNKNOWN_LIBRARY")
    continue()
  endif()
  get_target_property(shared ${target} LOCATION)
  string(REGEX REPLACE "\\.so[.0-9]*$" ".a" archive ${shared})
  set_target_properties(${target} PROPERTIES IMPORTED_CONFIGURATIONS "" IMPORTED_LOCATION ${archive}
                                             IMPORTED_LOCATION_RELEASE ${archive})
endforeach()
target_link_libraries(RocksDB::rocksdb-shared INTERFACE gflags snappy z bz2 lz4 zstd)
