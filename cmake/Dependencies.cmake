# Finds the third-party libraries. All are linked statically, so that the tools
# start quickly and need nothing but the C library at run time.

find_package(Threads REQUIRED)
find_package(LLVM 19.1 REQUIRED CONFIG)

function(ptxopt_import_static target library header)
  find_library(PTXOPT_${library}_LIBRARY NAMES lib${library}.a ${library} REQUIRED)
  find_path(PTXOPT_${library}_INCLUDE_DIR ${header} PATH_SUFFIXES ${library} REQUIRED)
  add_library(${target} UNKNOWN IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${PTXOPT_${library}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${PTXOPT_${library}_INCLUDE_DIR})
endfunction()

ptxopt_import_static(deps::antlr antlr4-runtime antlr4-runtime.h)
ptxopt_import_static(deps::lz4 lz4 lz4.h)
ptxopt_import_static(deps::zlib z zlib.h)
ptxopt_import_static(deps::zstd zstd zstd.h)

# LLVM's own link interface names the shared zlib and zstd.
set_target_properties(LLVMSupport PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${LLVM_INCLUDE_DIRS}"
  INTERFACE_LINK_LIBRARIES "LLVMDemangle;deps::zlib;deps::zstd;Threads::Threads;${CMAKE_DL_LIBS};rt;m")
