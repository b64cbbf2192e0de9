ptxopt_add_unittest(Driver
  SOURCES
    FrameBackOffTest.cpp
  USES Driver Parse)
