ptxopt_add_unittest(Support
  SOURCES
    DiagnosticsTest.cpp
    OutputFileTest.cpp
  USES Support)
