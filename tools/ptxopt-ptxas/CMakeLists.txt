ptxopt_add_tool(ptxopt-ptxas LOADS_PLUGINS SOURCES main.cpp USES Wrapper)
