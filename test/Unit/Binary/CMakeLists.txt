ptxopt_add_unittest(Binary
  SOURCES
    FatbinTest.cpp
  USES Binary)
