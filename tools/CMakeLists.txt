add_subdirectory(ptxopt)
add_subdirectory(ptxopt-objdump)
