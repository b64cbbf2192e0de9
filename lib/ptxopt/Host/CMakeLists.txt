ptxopt_add_layer(Host
  SOURCES
    Match/EntityKeys.cpp
    Match/VtableLayouts.cpp
    Source/Definitions.cpp
    Source/DeviceClasses.cpp
    Source/Labels.cpp
    Source/SourceEdits.cpp
    Source/SourceTokens.cpp
  USES Analysis)
