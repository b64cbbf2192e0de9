ptxopt_add_layer(Binary
  SOURCES
    Archive.cpp
    BinaryFile.cpp
    Compression.cpp
    Cubin.cpp
    CubinRelocations.cpp
    ElfEditor.cpp
    ElfFile.cpp
    Fatbin.cpp
    FatbinEntry.cpp
    FatbinReferences.cpp
    HostElf.cpp
    Splice.cpp
  USES Support
  LINKS LLVMObject deps::lz4 deps::zstd)
