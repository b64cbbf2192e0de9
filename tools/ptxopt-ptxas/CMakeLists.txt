ptxopt_add_tool(ptxopt-ptxas SOURCES main.cpp USES Wrapper)
