ptxopt_add_unittest(Program
  SOURCES
    FieldsTest.cpp
  USES Program)
