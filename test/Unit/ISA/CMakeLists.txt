ptxopt_add_unittest(ISA
  SOURCES
    MnemonicTest.cpp
  USES ISA)
