#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/Ptxas.h"

int main(int argc, char **argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  return ptxopt::runWrapper("ptxopt-ptxas", [&](ptxopt::DiagnosticEngine &diagnostics) {
    return ptxopt::runPtxasWrapper(arguments, diagnostics);
  });
}
