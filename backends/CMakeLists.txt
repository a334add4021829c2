find_package(LibArchive REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)

winnow_library(backends PUBLIC winnow_os winnow_proto winnow_toolchain
                        PRIVATE tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json re2 csv
                                simdjson::simdjson winnow_process LibArchive::LibArchive)

file(GLOB backends CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(backend ${backends})
  cmake_path(GET backend PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
