ptxopt_add_unittest(IR
  SOURCES
    CloneTest.cpp
    VerifierTest.cpp
  USES Linker Parse Transforms)
target_compile_definitions(IRTests PRIVATE PTX_SAMPLES="${PROJECT_SOURCE_DIR}/test/Parse/roundtrip")
