ptxopt_add_unittest(Toolchain
  SOURCES
    DiskCacheTest.cpp
    ToolchainTest.cpp
  USES Toolchain)
