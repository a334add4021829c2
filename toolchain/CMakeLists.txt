winnow_library(toolchain PUBLIC winnow_os winnow_proto winnow_process PRIVATE absl::strings re2)
winnow_messages(winnow_toolchain manifest.proto)
