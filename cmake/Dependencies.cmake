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

# Only the reader of archives is used. Its base class names those of all other object formats, which
# would bring in LLVM's IR: 10 MB, and options that clash with ours. So they are defined away.
set_target_properties(LLVMObject PROPERTIES
  INTERFACE_LINK_LIBRARIES "LLVMBinaryFormat;LLVMTargetParser;LLVMSupport")
foreach(reader
    12MinidumpFile6createENS_15MemoryBufferRefE
    12SymbolicFile18createSymbolicFileENS_15MemoryBufferRefENS_10file_magicEPNS_11LLVMContextEb
    13OffloadBinary6createENS_15MemoryBufferRefE
    13TapiUniversal6createENS_15MemoryBufferRefE
    15WindowsResource21createWindowsResourceENS_15MemoryBufferRefE
    20MachOUniversalBinary6createENS_15MemoryBufferRefE)
  set_property(TARGET LLVMObject APPEND PROPERTY INTERFACE_LINK_OPTIONS
    LINKER:--defsym=_ZN4llvm6object${reader}=_ZN4llvm25llvm_unreachable_internalEPKcS1_j)
endforeach()
