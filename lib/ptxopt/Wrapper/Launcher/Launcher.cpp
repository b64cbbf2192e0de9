#include "ptxopt/Wrapper/Launcher/Launcher.h"

#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Toolkit.h"
#include "ptxopt/Toolchain/Trace.h"
#include "ptxopt/Toolchain/Words.h"
#include "ptxopt/Wrapper/Command/KeepDirectory.h"
#include "ptxopt/Wrapper/Command/LinkCommand.h"
#include "ptxopt/Wrapper/Command/Main.h"
#include "ptxopt/Wrapper/Steps/Link/FinalLink.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace ptxopt {

namespace path = llvm::sys::path;

Error runLauncher(ArrayRef<std::string> command, DiagnosticEngine &diagnostics) {
  if (command.empty())
    return makeUsageError("expected a command, as in 'ptxopt-launch nvcc -c a.cu'");
  std::vector<std::string> words = command.vec();
  Command tool;
  for (std::string &word : words) {
    if (StringRef(word).starts_with("-"))
      break;
    if (path::filename(word) != "nvcc")
      continue;
    StringRef directory = path::parent_path(word);
    if (!directory.empty() && !llvm::errorToBool(Toolkit(directory.str()).find("nvcc").takeError()))
      tool.environment.emplace_back("PTXOPT_CUDA_PATH", directory);
    word = (path::parent_path(ownPath()) + "/ptxopt-nvcc").str();
  }
  auto program = llvm::sys::findProgramByName(words.front());
  if (!program)
    return makeError("cannot find '" + words.front() + "'");
  tool.program = *program;
  tool.arguments.assign(words.begin() + 1, words.end());
  if (words != command.vec() || path::filename(tool.program).ends_with("nvcc") ||
      !llvm::is_contained(words, "-o"))
    return becomeTool(tool);
  TraceOptions trace{.isVerbose = llvm::is_contained(words, "-v")};
  if (llvm::is_contained(words, "-save-temps") &&
      mayHoldUnits(linkInputs(expandResponseFiles(words))))
    if (Error error =
            clearKeepDirectory({}, optionValue(words, "-o")).moveInto(trace.keepDirectory))
      return error;
  if (Error error = startTracing(trace))
    return error;
  return runHostLink(planBuild({}, {.linksHostCode = true, .linksUnits = true}), tool, {},
                     diagnostics);
}

} // namespace ptxopt
