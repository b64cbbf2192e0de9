ptxopt_add_tool(ptxopt
  SOURCES
    main.cpp
    Options.cpp
    ProgressBar.cpp
  USES Driver)
