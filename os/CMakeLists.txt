winnow_library(os PUBLIC winnow_core Threads::Threads)
