# What find_package(ptxopt) gives:
#
#   ptxopt_target_passes(<target> <pass>...)   Runs the passes on the target's CUDA sources
#   ptxopt::runtime                            The runtime library
#   ptxopt::api                                The C API
#   ptxopt::plugin                             What a pass plugin is built with
#   ptxopt::ptxopt, ptxopt::nvcc, ptxopt::ptxas, ptxopt::objdump, ptxopt::launch   The tools
#
# The build tree and an installation have one layout, and every path is relative to this file.

if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "ptxopt needs CMake 3.19 or later")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.19...3.31)

get_filename_component(ptxopt_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET ptxopt::runtime)
  add_library(ptxopt::runtime STATIC IMPORTED GLOBAL)
  set_target_properties(ptxopt::runtime PROPERTIES
    IMPORTED_LOCATION "${ptxopt_PREFIX}/lib/libptxopt-runtime.a"
    INTERFACE_INCLUDE_DIRECTORIES "${ptxopt_PREFIX}/include"
    INTERFACE_LINK_LIBRARIES "dl;pthread")
  add_library(ptxopt::api SHARED IMPORTED GLOBAL)
  set_target_properties(ptxopt::api PROPERTIES
    IMPORTED_LOCATION "${ptxopt_PREFIX}/lib/libptxopt.so.1"
    IMPORTED_SONAME libptxopt.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${ptxopt_PREFIX}/include")
  foreach(_ptxopt_file ptxopt ptxopt-nvcc ptxopt-ptxas ptxopt-objdump ptxopt-launch ptxopt-run
      ptxopt-link)
    string(REPLACE "ptxopt-" "" _ptxopt_name ${_ptxopt_file})
    add_executable(ptxopt::${_ptxopt_name} IMPORTED GLOBAL)
    set_target_properties(ptxopt::${_ptxopt_name} PROPERTIES
      IMPORTED_LOCATION "${ptxopt_PREFIX}/bin/${_ptxopt_file}")
  endforeach()
  unset(_ptxopt_name)
endif()

if(NOT TARGET ptxopt::plugin)
  add_library(ptxopt::plugin INTERFACE IMPORTED GLOBAL)
  set_target_properties(ptxopt::plugin PROPERTIES
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_INCLUDE_DIRECTORIES
      "${ptxopt_PREFIX}/lib/ptxopt/plugin/include;${ptxopt_PREFIX}/include")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/passes.cmake")

cmake_policy(POP)
