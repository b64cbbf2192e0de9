# What ./dev installs to build and test ptxopt.
name: ptxopt
channels:
  - conda-forge
dependencies:
  # Build
  - gxx_linux-64=13.4.0
  - sysroot_linux-64=2.28
  - cmake=3.31.8
  - ninja=1.13.2
  - ccache=4.11.3
  - antlr=4.13.1
  - antlr-cpp-runtime=4.13.1
  - llvmdev=19.1.7
  - zlib=1.3.2
  - zstd-static=1.5.7
  - lz4-c=1.9.4
  - lz4-c-static=1.9.4
  # Test
  - python=3.12
  - lit=22.1.1
  # antlr-cpp-runtime holds stray files of GoogleTest 1.11, so no other version works.
  - gtest=1.11.0
  - gmock=1.11.0
  - cuda-cuobjdump=13.0.85
  - cuda-nvdisasm=13.0.85
