cmake_minimum_required(VERSION 3.19)
project(example LANGUAGES CXX CUDA)

add_library(kernels STATIC kernels.cu)
add_library(separable STATIC separable.cu)
set_target_properties(separable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
add_executable(app main.cc)
target_link_libraries(app kernels separable)

if(PASSES)
  find_package(ptxopt 0.1 REQUIRED)
  ptxopt_target_passes(kernels ${PASSES})
  ptxopt_target_passes(separable ${PASSES})
endif()
