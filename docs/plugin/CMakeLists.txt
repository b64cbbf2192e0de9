cmake_minimum_required(VERSION 3.19)
project(count-calls LANGUAGES CXX)

find_package(ptxopt REQUIRED)
add_library(count-calls MODULE CountCalls.cpp)
target_link_libraries(count-calls PRIVATE ptxopt::plugin)
