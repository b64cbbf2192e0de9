find_package(GTest REQUIRED)
find_program(PTXOPT_LIT lit REQUIRED)
find_program(PTXOPT_FILECHECK FileCheck REQUIRED
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_subdirectory(Fuzz)
add_subdirectory(Unit)
add_test(NAME lit COMMAND ${PTXOPT_LIT} --succinct --verbose ${CMAKE_CURRENT_BINARY_DIR})
