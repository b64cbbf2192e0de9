ptxopt_add_tool(ptxopt-nvcc LOADS_PLUGINS SOURCES main.cpp USES Wrapper)

# A directory that makes plain `nvcc` the wrapper when it comes first on PATH.
set(drop_in ${PROJECT_BINARY_DIR}/libexec/ptxopt)
file(MAKE_DIRECTORY ${drop_in})
file(CREATE_LINK ../../bin/ptxopt-nvcc ${drop_in}/nvcc SYMBOLIC)
install(DIRECTORY ${drop_in} DESTINATION libexec)
