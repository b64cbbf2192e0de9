ptxopt_add_unittest(Support
  SOURCES
    DemangleTest.cpp
    DiagnosticsTest.cpp
    OutputFileTest.cpp
  USES Support)
