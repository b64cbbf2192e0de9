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
set_property(GLOBAL PROPERTY _PTXOPT_PREFIX "${ptxopt_PREFIX}")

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
  foreach(_ptxopt_file ptxopt ptxopt-nvcc ptxopt-ptxas ptxopt-objdump ptxopt-launch ptxopt-run)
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

function(ptxopt_target_passes target)
  if(NOT TARGET ${target} OR NOT ARGN)
    message(FATAL_ERROR "usage: ptxopt_target_passes(<target> <pass>...)")
  endif()
  if(NOT CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    message(FATAL_ERROR "ptxopt_target_passes needs the CUDA language enabled, with nvcc")
  endif()
  if(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    message(FATAL_ERROR "ptxopt_target_passes needs a Makefile or Ninja generator")
  endif()
  list(JOIN ARGN "," passes)
  string(REPLACE ">" "$<ANGLE-R>" passes "${passes}")
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=-pass=${passes}>")
  # As a property, since a target may use only one form of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ptxopt::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
    "$<BUILD_INTERFACE:ptxopt::runtime>")
  set_property(TARGET ${target} PROPERTY _PTXOPT_HAS_PASSES TRUE)

  get_property(is_deferred GLOBAL PROPERTY _PTXOPT_IS_DEFERRED)
  if(NOT is_deferred)
    set_property(GLOBAL PROPERTY _PTXOPT_IS_DEFERRED TRUE)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}"
      CALL _ptxopt_add_launchers "${CMAKE_SOURCE_DIR}")
  endif()
endfunction()

# Runs once all targets exist. Any link may take in a library that has passes, in ways that
# generator expressions hide, so all get the launcher. It runs other links as they are.
function(_ptxopt_add_launchers directory)
  # Set if ptxopt is built as part of this project.
  get_property(own_directory GLOBAL PROPERTY _PTXOPT_SOURCE_DIR)
  if(directory STREQUAL own_directory)
    return()
  endif()
  get_property(prefix GLOBAL PROPERTY _PTXOPT_PREFIX)
  set(launcher "${prefix}/bin/ptxopt-launch")
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(has_passes TARGET ${target} PROPERTY _PTXOPT_HAS_PASSES)
    if(has_passes)
      get_property(others TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER)
      set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER "${launcher}" ${others})
    endif()
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE)_LIBRARY)$")
      if(own_directory)
        add_dependencies(${target} ptxopt-launch ptxopt-nvcc ptxopt-runtime)
      endif()
      # Unlike <LANG>_LINKER_LAUNCHER, this also covers the device link.
      get_property(others TARGET ${target} PROPERTY RULE_LAUNCH_LINK)
      if(NOT others)
        get_property(others DIRECTORY "${directory}" PROPERTY RULE_LAUNCH_LINK)
      endif()
      if(NOT others)
        get_property(others GLOBAL PROPERTY RULE_LAUNCH_LINK)
      endif()
      set_property(TARGET ${target} PROPERTY RULE_LAUNCH_LINK "\"${launcher}\" ${others}")
    endif()
  endforeach()
  get_property(subdirectories DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(subdirectory IN LISTS subdirectories)
    _ptxopt_add_launchers("${subdirectory}")
  endforeach()
endfunction()

cmake_policy(POP)
