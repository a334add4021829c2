# Put this folder of the build on LD_LIBRARY_PATH, and winnow finds AMD GPUs. See stand_in.cc.
add_library(hip_stand_in SHARED stand_in.cc)
target_include_directories(hip_stand_in PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(hip_stand_in PRIVATE winnow_hip_headers)
set_target_properties(hip_stand_in PROPERTIES OUTPUT_NAME amdhip64 SUFFIX .so.7)
