add_subdirectory(ptxopt-objdump)
