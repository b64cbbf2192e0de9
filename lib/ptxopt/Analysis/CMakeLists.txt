ptxopt_add_layer(Analysis
  SOURCES
    AddressSpaces.cpp
    CallGraph.cpp
    CallPaths.cpp
    CalleeSets.cpp
    CodeSize.cpp
    ControlFlow.cpp
    DefUse.cpp
    HostProgram.cpp
    Liveness.cpp
    Loops.cpp
    Memory.cpp
    PointerSources.cpp
    Uniformity.cpp
    Values.cpp
    Vtables.cpp
  USES Pass)
