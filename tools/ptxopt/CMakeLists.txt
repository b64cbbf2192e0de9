ptxopt_add_tool(ptxopt LOADS_PLUGINS
  SOURCES
    main.cpp
    Options.cpp
    ProgressBar.cpp
  USES Driver Linker)
