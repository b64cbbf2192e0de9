#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/Nvcc.h"

int main(int argc, char **argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  return ptxopt::runWrapper("ptxopt-launch", [&](ptxopt::DiagnosticEngine &diagnostics) {
    return ptxopt::runLauncher(arguments, diagnostics);
  });
}
