ptxopt_add_unittest(Toolchain
  SOURCES
    ToolchainTest.cpp
  USES Toolchain)
