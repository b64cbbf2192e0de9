ptxopt_add_layer(Program
  SOURCES
    Check/OtherUnitChecks.cpp
    Check/UnitsWithoutPass.cpp
    Join/Borrowing.cpp
    Join/FunctionValues.cpp
    Join/JoinPlan.cpp
    Join/JointModule.cpp
    Join/Lending.cpp
    Join/LinkedCode.cpp
    Join/ProgramFacts.cpp
    Join/SharedMemoryFit.cpp
    Join/StockKernels.cpp
    Join/TypeMatcher.cpp
    Join/UnitCode.cpp
    Join/UnitModule.cpp
    Units/DeviceTypes.cpp
    Units/Fields.cpp
    Units/KeptFunctions.cpp
    Units/LinkInputs.cpp
    Units/LinkOptions.cpp
    Units/RecordSections.cpp
    Units/RecordVersion1.cpp
    Units/UnitRecord.cpp
  USES Driver Host Linker)
target_link_libraries(ptxoptProgram PUBLIC LLVMBinaryFormat)
