# What ./dev fuzz installs: libFuzzer.
name: ptxopt-fuzz
channels:
  - conda-forge
dependencies:
  - compiler-rt22_linux-64=22.1.0
