winnow_library(kernel PUBLIC winnow_backends PRIVATE simdjson::simdjson)
winnow_messages(winnow_kernel kernel.proto runner.proto)

# The compilers.
winnow_messages(winnow_kernel compiler.proto)
target_link_libraries(winnow_kernel PUBLIC winnow_device PRIVATE re2 ${CMAKE_DL_LIBS})
