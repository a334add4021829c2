# The targets run in two programs: briefly in fuzz_test, and under libFuzzer in `./dev fuzz`.
winnow_library(fuzz PUBLIC winnow_model
                    PRIVATE winnow_command winnow_gemm winnow_html winnow_replay winnow_bench_backend
                            winnow_rocmlir_perf winnow_rocmlir_quick winnow_rocmlir_reports re2)
target_compile_options(winnow_fuzz PRIVATE -O0)

add_executable(fuzz_test programs/fuzz_test.cc programs/found_test.cc)
target_compile_options(fuzz_test PRIVATE -O0)
target_link_libraries(fuzz_test PRIVATE winnow_fuzz GTest::gmock GTest::gmock_main)
add_test(NAME fuzz COMMAND fuzz_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_executable(fuzzer EXCLUDE_FROM_ALL programs/fuzzer.cc)
target_link_libraries(fuzzer PRIVATE winnow_fuzz)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
