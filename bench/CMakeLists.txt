find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(weekly_run weekly_run.cc)
target_link_libraries(weekly_run PRIVATE winnow_model simdjson::simdjson ZLIB::ZLIB)

add_executable(crowd crowd.cc)
target_link_libraries(crowd PRIVATE winnow_rpc)

add_executable(made_store made_store.cc)
target_link_libraries(made_store PRIVATE winnow_coordinator)
