ptxopt_add_unittest(Host
  SOURCES
    EntityKeysTest.cpp
    StartupTest.cpp
  USES Host)
