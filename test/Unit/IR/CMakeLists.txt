ptxopt_add_unittest(IR
  SOURCES
    VerifierTest.cpp
  USES Parse)
