ptxopt_add_unittest(Pass
  SOURCES
    AnalysisManagerTest.cpp
  USES Parse Pass)
