ptxopt_add_layer(ISA
  SOURCES
    InstructionTable.cpp
    Mnemonic.cpp
    SpecialRegisters.cpp
    Target.cpp
    Types.cpp
  USES Support)
