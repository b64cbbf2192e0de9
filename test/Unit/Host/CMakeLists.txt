ptxopt_add_unittest(Host
  SOURCES
    EntityKeysTest.cpp
  USES Host)
