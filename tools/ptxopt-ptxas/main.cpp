#include "ptxopt/Wrapper/Command/Main.h"
#include "ptxopt/Wrapper/Command/About.h"
#include "ptxopt/Wrapper/Ptxas/Ptxas.h"

static constexpr const char *help = R"(OVERVIEW: a drop-in ptxas that runs ptxopt's passes

$PTXOPT_PASSES names more passes, which run last. Other options go to ptxas, whose own help
-h shows. Examples:

  ptxopt-ptxas -arch=sm_90 -pass=optimize in.ptx -o out.cubin
  PTXOPT_PASSES=optimize clang++ --ptxas-path=$(command -v ptxopt-ptxas) -c app.cu

USAGE: ptxopt-ptxas [ptxas options] [pass options] <input>
)";

int main(int argc, char **argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  ptxopt::About about{"ptxopt-ptxas", "ptxas", help};
  return ptxopt::runWrapper(about.name, [&](ptxopt::DiagnosticEngine &diagnostics) {
    // With passes, the wrapper's version names them too.
    if (about.isAskedBy(argc, argv) && (arguments[0] == "--help" || !std::getenv("PTXOPT_PASSES")))
      return about.answer(argv[1], diagnostics);
    return ptxopt::runPtxasWrapper(arguments, diagnostics);
  });
}
