add_subdirectory(Support)
add_subdirectory(Toolchain)
add_subdirectory(Binary)
add_subdirectory(ISA)
