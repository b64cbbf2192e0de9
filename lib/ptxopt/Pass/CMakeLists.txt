ptxopt_add_layer(Pass
  SOURCES
    AnalysisManager.cpp
    Pass.cpp
    PassManager.cpp
    PassRegistry.cpp
    Pipeline.cpp
  USES IR)
