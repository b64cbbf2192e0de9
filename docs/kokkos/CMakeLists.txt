cmake_minimum_required(VERSION 3.22)
project(materials CXX)
find_package(Kokkos REQUIRED)
find_package(ptxopt REQUIRED)

add_executable(materials main.cc elastic.cc plastic.cc)
target_link_libraries(materials Kokkos::kokkos)
ptxopt_target_passes(materials portable-calls optimize)
