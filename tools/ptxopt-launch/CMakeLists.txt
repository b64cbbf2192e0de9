ptxopt_add_tool(ptxopt-launch SOURCES main.cpp USES Wrapper)
