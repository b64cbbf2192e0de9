ptxopt_add_tool(ptxopt-run SOURCES main.cpp USES Driver)
add_dependencies(ptxopt-run ptxopt-stand-ins)

if(PTXOPT_SANITIZE)
  target_compile_definitions(ptxopt-run PRIVATE PTXOPT_ASAN_LIBRARY="${PTXOPT_ASAN_LIBRARY}")
endif()
