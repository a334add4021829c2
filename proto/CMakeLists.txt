winnow_library(proto PUBLIC winnow_core)
winnow_messages(winnow_proto job.proto records.proto)
