winnow_library(kernel PUBLIC winnow_backends
                      PRIVATE nlohmann_json::nlohmann_json)
winnow_messages(winnow_kernel kernel.proto)
