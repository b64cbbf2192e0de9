#include "ptxopt/Wrapper/Command/Main.h"
#include "ptxopt/Wrapper/Command/About.h"
#include "ptxopt/Wrapper/Launcher/Launcher.h"
#include "ptxopt/Wrapper/Linker/Linker.h"

#include "llvm/Support/Path.h"

static constexpr const char *help =
    R"(OVERVIEW: runs one command of a build, with ptxopt-nvcc in place of nvcc

CMake's ptxopt_target_passes puts it in front of compilers and linkers. Example:

  ptxopt-launch ccache nvcc -Xptxas -pass=optimize -c app.cu

USAGE: ptxopt-launch <command>...
)";

int main(int argc, char **argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  ptxopt::About about{"ptxopt-launch", "", help};
  return ptxopt::runWrapper(about.name, [&](ptxopt::DiagnosticEngine &diagnostics) {
    if (about.isAskedBy(argc, argv))
      return about.answer(argv[1], diagnostics);
    if (llvm::StringRef name = llvm::sys::path::filename(argv[0]); name.split('.').first == "ld")
      return ptxopt::runLinkerWrapper(name, arguments, diagnostics);
    return ptxopt::runLauncher(arguments, diagnostics);
  });
}
