find_package(GTest REQUIRED)
find_program(PTXOPT_LIT lit REQUIRED)
find_program(PTXOPT_FILECHECK FileCheck REQUIRED
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# The tests in Install/ build these plugins. This target only shows them to clang-tidy.
add_library(count-calls OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/docs/plugin/CountCalls.cpp
  Install/Inputs/whole-program/ListFunctions.cpp)
target_include_directories(count-calls PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(count-calls PRIVATE ptxoptTransforms)
ptxopt_set_warnings(count-calls)

add_subdirectory(Fuzz)
add_subdirectory(Unit)
add_test(NAME lit COMMAND ${PTXOPT_LIT} --succinct --verbose ${CMAKE_CURRENT_BINARY_DIR})
