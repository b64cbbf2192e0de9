ptxopt_add_layer(Driver
  SOURCES
    Assemble.cpp
    BuiltinPasses.cpp
    ExposeAddresses.cpp
    Rewrite.cpp
  USES Binary Parse Toolchain Transforms)
