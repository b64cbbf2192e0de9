# What ./dev lint installs. These cannot share an environment with LLVM 19, and
# clang-tidy 22 is several times faster because it skips system headers.
name: ptxopt-linters
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1.0
  - clang-22=22.1.0
  - ruff=0.16.9
  - mypy=1.20.0
