ptxopt_add_layer(Toolchain
  SOURCES
    Interrupts.cpp
    Process.cpp
    TemporaryDirectory.cpp
    Toolkit.cpp
  USES Support)
