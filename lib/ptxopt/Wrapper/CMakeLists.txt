ptxopt_add_layer(Wrapper
  SOURCES
    DeviceLinkStep.cpp
    Exec.cpp
    HostSource.cpp
    KeptFunctions.cpp
    LinkInputs.cpp
    Nvcc.cpp
    NvccCommand.cpp
    PassFlags.cpp
    Ptxas.cpp
    Session.cpp
    SourceEdits.cpp
    Steps.cpp
    UnitRecord.cpp
    Words.cpp
  USES Driver)
