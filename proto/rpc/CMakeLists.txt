# Apart from the messages, so that only the code that talks pays for gRPC's headers.
winnow_library(rpc PUBLIC winnow_protocol winnow_os gRPC::grpc++)
set(generated ${PROJECT_BINARY_DIR}/generated)
set(outputs service.pb.cc service.pb.h service.grpc.pb.cc service.grpc.pb.h)
list(TRANSFORM outputs PREPEND ${generated}/proto/rpc/)
add_custom_command(
  OUTPUT ${outputs}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${generated} --grpc_out ${generated}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
          ${CMAKE_CURRENT_SOURCE_DIR}/service.proto
  DEPENDS service.proto)
target_sources(winnow_rpc PRIVATE ${outputs})
