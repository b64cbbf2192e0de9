ptxopt_add_layer(Binary
  SOURCES
    Cubin.cpp
    CubinRelocations.cpp
    ElfFile.cpp
  USES Support)
