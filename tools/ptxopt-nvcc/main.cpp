#include "ptxopt/Wrapper/Command/Main.h"
#include "ptxopt/Wrapper/Command/About.h"
#include "ptxopt/Wrapper/Nvcc/Nvcc.h"

#include "llvm/Support/Path.h"

static constexpr const char *help = R"(OVERVIEW: a drop-in nvcc that runs ptxopt's passes

Give each of the pass options after -Xptxas. Everything else goes to nvcc, whose own help
-h shows. Example:

  ptxopt-nvcc -arch=sm_90 -Xptxas -pass=optimize app.cu -o app

The real nvcc is that of $PTXOPT_CUDA_PATH, or else the next one on PATH, or that of
$CUDA_HOME, $CUDA_PATH or /usr/local/cuda.

USAGE: ptxopt-nvcc [nvcc options] [-Xptxas <pass option>]... <input>...
)";

int main(int argc, char **argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  ptxopt::About about{"ptxopt-nvcc", "nvcc", help};
  return ptxopt::runWrapper(about.name, [&](ptxopt::DiagnosticEngine &diagnostics) {
    if (about.isAskedBy(argc, argv))
      return about.answer(argv[1], diagnostics);
    return ptxopt::runNvccWrapper(llvm::sys::path::filename(argv[0]), arguments, diagnostics);
  });
}
