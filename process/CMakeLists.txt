winnow_library(process PUBLIC winnow_os)
winnow_messages(winnow_process warden.proto)
