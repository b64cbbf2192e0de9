ptxopt_add_unittest(Host
  SOURCES
    EntityKeysTest.cpp
    LibraryInterfaceTest.cpp
    StartupTest.cpp
  USES Host)
