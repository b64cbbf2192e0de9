#include "ptxopt/Wrapper/Launcher.h"

#include "ptxopt/Toolchain/Toolkit.h"
#include "ptxopt/Wrapper/Exec.h"
#include "ptxopt/Wrapper/FinalLink.h"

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
  return runHostLink(tool, {}, diagnostics);
}

} // namespace ptxopt
