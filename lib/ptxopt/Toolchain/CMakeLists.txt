ptxopt_add_layer(Toolchain
  SOURCES
    DiskCache.cpp
    Exec.cpp
    Folding.cpp
    Interrupts.cpp
    Process.cpp
    TemporaryDirectory.cpp
    Toolkit.cpp
    Trace.cpp
    Words.cpp
  USES Support)
