cmake_minimum_required(VERSION 3.24)
project(ptxopt VERSION 0.2.0 DESCRIPTION "An optimizer for NVIDIA PTX" LANGUAGES C CXX)

option(PTXOPT_WERROR "Treat compiler warnings as errors" OFF)
option(PTXOPT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Dependencies)
include(Sanitizers)
include(AddPtxopt)

# Generated headers, which clang-tidy needs without a whole build.
add_custom_target(ptxopt-generated)

configure_file(cmake/package/version.h.in include/ptxopt/version.h @ONLY)
add_subdirectory(lib/ptxopt)
add_subdirectory(tools)
include(Package)
if(PTXOPT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
