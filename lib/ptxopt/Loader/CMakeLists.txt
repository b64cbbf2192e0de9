ptxopt_add_layer(Loader SHARED
  SOURCES
    Answers.cpp
    Binding.cpp
    CudaDriver.cpp
    Files.cpp
    Fill.cpp
    Graphs.cpp
    Kernels.cpp
    Loader.cpp
  USES Program)

# It lives in users' processes, which often hold another LLVM or C++ library.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(ptxoptLoader PRIVATE
  LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:-z,defs)
set_target_properties(ptxoptLoader PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  OUTPUT_NAME ptxopt-loader
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${exports})
ptxopt_install_binary(ptxoptLoader lib)
