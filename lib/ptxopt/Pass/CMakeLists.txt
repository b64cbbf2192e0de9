ptxopt_add_layer(Pass
  SOURCES
    AnalysisManager.cpp
    Pass.cpp
    PassManager.cpp
    PassNeeds.cpp
    PassRegistry.cpp
    Pipeline.cpp
    PluginLoader.cpp
  USES IR)
set_source_files_properties(PluginLoader.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/include)
