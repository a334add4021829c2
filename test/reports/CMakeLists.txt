find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(LibArchive REQUIRED)

winnow_test(reports winnow_reports winnow_process nlohmann_json::nlohmann_json pugixml::pugixml
            LibArchive::LibArchive)
target_compile_definitions(reports_test PRIVATE CXX_COMPILER="${CMAKE_CXX_COMPILER}")
