cmake_minimum_required(VERSION 3.28)
project(example LANGUAGES CXX CUDA)

include(FetchContent)
FetchContent_Declare(ptxopt GIT_REPOSITORY ${URL} GIT_TAG main EXCLUDE_FROM_ALL)
FetchContent_MakeAvailable(ptxopt)

add_executable(app ../app.cu)
ptxopt_target_passes(app expose-fnaddr optimize)
