# Only HIP's headers are needed: the runtimes are loaded with dlopen.
find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS /opt/rocm/include REQUIRED)
add_library(winnow_hip_headers INTERFACE)
target_include_directories(winnow_hip_headers SYSTEM INTERFACE ${HIP_INCLUDE_DIR})
target_compile_definitions(winnow_hip_headers INTERFACE __HIP_PLATFORM_AMD__)

winnow_library(device PUBLIC winnow_process winnow_proto
                      PRIVATE winnow_hip_headers ${CMAKE_DL_LIBS})
winnow_messages(winnow_device device.proto)
