ptxopt_add_tool(ptxopt-objdump
  SOURCES
    Extract.cpp
    JsonReport.cpp
    Report.cpp
    TextReport.cpp
    main.cpp
  USES Binary)
