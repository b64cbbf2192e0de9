configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_subdirectory(Binary)
add_subdirectory(IR)
add_subdirectory(ISA)
add_subdirectory(Parse)
add_subdirectory(Pass)
add_subdirectory(Support)
add_subdirectory(Toolchain)
