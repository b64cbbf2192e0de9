ptxopt_add_tool(ptxopt-run SOURCES main.cpp USES Driver)
add_dependencies(ptxopt-run ptxopt-stand-ins)

# The emulator then needs AddressSanitizer's library ahead of all others, in any program.
if(PTXOPT_SANITIZE)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  target_compile_definitions(ptxopt-run PRIVATE PTXOPT_ASAN_LIBRARY="${asan}")
endif()
