#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/Nvcc.h"

#include "llvm/Support/Path.h"

int main(int argc, char **argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  return ptxopt::runWrapper("ptxopt-nvcc", [&](ptxopt::DiagnosticEngine &diagnostics) {
    return ptxopt::runNvccWrapper(llvm::sys::path::filename(argv[0]), arguments, diagnostics);
  });
}
