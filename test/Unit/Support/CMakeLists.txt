ptxopt_add_unittest(Support
  SOURCES
    DiagnosticsTest.cpp
  USES Support)
