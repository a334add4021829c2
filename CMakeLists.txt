cmake_minimum_required(VERSION 3.25)
project(winnow VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

set(WINNOW_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
if(WINNOW_SANITIZE)
  add_compile_options(-fsanitize=${WINNOW_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${WINNOW_SANITIZE})
endif()
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# Start-up time is mostly the loader's, so libraries that nothing calls are left out.
add_link_options(LINKER:--as-needed)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
# Newer Protobufs need their own package file, which links abseil. Debian 12's has none.
set(CMAKE_FIND_PACKAGE_PREFER_CONFIG ON)
find_package(Protobuf REQUIRED)
unset(CMAKE_FIND_PACKAGE_PREFER_CONFIG)
find_package(gRPC REQUIRED)
find_package(RocksDB REQUIRED)

option(WINNOW_STATIC "Link the large C++ libraries in, so that the binary starts sooner" ON)
if(WINNOW_STATIC AND NOT WINNOW_SANITIZE)
  include(cmake/static.cmake)
endif()

include(CTest)
include(cmake/targets.cmake)

foreach(folder core os proto db process toolchain device backends reports coordinator worker slurm cli
               packaging)
  add_subdirectory(${folder})
endforeach()
if(BUILD_TESTING)
  add_subdirectory(test)
  add_subdirectory(bench)
endif()
