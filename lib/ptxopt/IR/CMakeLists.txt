ptxopt_add_layer(IR
  SOURCES
    BodyPrinter.cpp
    Builder.cpp
    CallSite.cpp
    Clone.cpp
    DataList.cpp
    DeclarationOrder.cpp
    Function.cpp
    Instruction.cpp
    Module.cpp
    Operand.cpp
    Printer.cpp
    Symbol.cpp
    SyntaxWriter.cpp
    TreePrinter.cpp
    Verifier.cpp
  USES ISA)
