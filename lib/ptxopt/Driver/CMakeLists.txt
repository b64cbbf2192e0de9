ptxopt_add_layer(Driver
  SOURCES
    Assemble.cpp
    BuiltinPasses.cpp
    DeviceLink.cpp
    EmitFatbin.cpp
    ExposeAddresses.cpp
    FatbinContents.cpp
    Jobs.cpp
    Measure.cpp
    ModuleRewriter.cpp
    PtxasOptions.cpp
    Rewrite.cpp
    RewriteBinary.cpp
  USES Binary Parse Toolchain Transforms)
