# Runs passes on all of a project, with no change to it:
#
#   cmake -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=<this file> -DPTXOPT_PASSES=portable-calls,optimize
#
# Before CMake 3.24, give it as CMAKE_PROJECT_INCLUDE.

include_guard(GLOBAL)
if(NOT PTXOPT_PASSES)
  message(FATAL_ERROR "name the passes, as in -DPTXOPT_PASSES=portable-calls,optimize")
endif()
if(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
  message(FATAL_ERROR "ptxopt needs a Makefile or Ninja generator")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/passes.cmake")
string(REPLACE "," ";" _ptxopt_passes "${PTXOPT_PASSES}")
set_property(GLOBAL PROPERTY _PTXOPT_PASSES ${_ptxopt_passes})
unset(_ptxopt_passes)
