ptxopt_add_tool(ptxopt-link LOADS_PLUGINS SOURCES main.cpp USES Wrapper)
add_dependencies(ptxopt-link ptxoptLoader)

if(PTXOPT_SANITIZE)
  target_compile_definitions(ptxopt-link PRIVATE PTXOPT_ASAN_LIBRARY="${PTXOPT_ASAN_LIBRARY}")
endif()
