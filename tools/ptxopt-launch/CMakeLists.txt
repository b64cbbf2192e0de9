ptxopt_add_tool(ptxopt-launch LOADS_PLUGINS SOURCES main.cpp USES Wrapper)

# Under these names it stands in for the linker. They are installed with the drop-in nvcc.
set(linkers ${PROJECT_BINARY_DIR}/libexec/ptxopt/linker)
file(MAKE_DIRECTORY ${linkers})
foreach(name ld ld.bfd ld.gold ld.lld ld.mold)
  file(CREATE_LINK ../../../bin/ptxopt-launch ${linkers}/${name} SYMBOLIC)
endforeach()
