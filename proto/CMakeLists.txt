winnow_library(proto PUBLIC winnow_core)
winnow_messages(winnow_proto bench.proto db.proto job.proto records.proto)

add_library(winnow_protocol STATIC)
target_link_libraries(winnow_protocol PUBLIC winnow_proto)
winnow_messages(winnow_protocol access.proto failure_groups.proto operations.proto protocol.proto)

add_subdirectory(rpc)
