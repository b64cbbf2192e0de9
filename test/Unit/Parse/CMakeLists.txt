ptxopt_add_unittest(Parse
  SOURCES
    ParserTest.cpp
  USES Parse)
