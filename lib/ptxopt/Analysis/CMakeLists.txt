ptxopt_add_layer(Analysis
  SOURCES
    AddressSpaces.cpp
    CallGraph.cpp
    CallPaths.cpp
    CalleeSets.cpp
    ControlFlow.cpp
    DefUse.cpp
    Loops.cpp
    Memory.cpp
    PointerSources.cpp
    Values.cpp
    Vtables.cpp
  USES Pass)
