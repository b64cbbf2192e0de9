ptxopt_add_layer(Support
  SOURCES
    Bytes.cpp
    CommandLine.cpp
    Demangle.cpp
    Diagnostics.cpp
    InputFile.cpp
    Jobs.cpp
    LargeStack.cpp
    MangledName.cpp
    NameFilter.cpp
    OutOfMemory.cpp
    OutputFile.cpp
    Text.cpp
    Version.cpp
  )
target_link_libraries(ptxoptSupport PUBLIC LLVMSupport)
set_source_files_properties(Version.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/include)
