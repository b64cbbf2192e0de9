ptxopt_add_layer(Driver
  SOURCES
    BuiltinPasses.cpp
    Rewrite.cpp
  USES Binary Parse Toolchain Transforms)
