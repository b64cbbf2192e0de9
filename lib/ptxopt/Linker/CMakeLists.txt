ptxopt_add_layer(Linker
  SOURCES
    Link.cpp
    LinkDebugInfo.cpp
    LinkHeaders.cpp
    LinkSymbols.cpp
  USES IR)
