#include "ptxopt/Wrapper/Launcher/Launcher.h"

#include "ptxopt/Program/Units/LinkInputs.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Toolkit.h"
#include "ptxopt/Toolchain/Trace.h"
#include "ptxopt/Wrapper/Command/KeepDirectory.h"
#include "ptxopt/Wrapper/Command/Main.h"
#include "ptxopt/Wrapper/Linker/Linker.h"
#include "ptxopt/Wrapper/Steps/Link/FinalLink.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace ptxopt {

namespace path = llvm::sys::path;

static bool namesProgram(StringRef word) {
  auto file = llvm::sys::findProgramByName(word);
  return file && llvm::sys::fs::can_execute(*file) && !path::filename(word).contains(".so");
}

/// The programs at the start of the command, each of which runs the next.
static MutableArrayRef<std::string> programsOf(MutableArrayRef<std::string> words) {
  return words.take_front(
      1 +
      words.drop_front().take_until([](StringRef word) { return word.starts_with("-"); }).size());
}

static void replaceNvcc(std::string &word, Command &tool) {
  StringRef directory = path::parent_path(word);
  if (!directory.empty() && !llvm::errorToBool(Toolkit(directory.str()).find("nvcc").takeError()))
    tool.environment.emplace_back("PTXOPT_CUDA_PATH", directory);
  word = (path::parent_path(ownPath()) + "/ptxopt-nvcc").str();
}

/// nvcc_wrapper takes the nvcc of $CUDA_ROOT, or else the one on PATH.
static void redirectNvccWrapper(Command &tool) {
  if (StringRef root = std::getenv("CUDA_ROOT"); !root.empty())
    tool.environment.insert(tool.environment.end(),
                            {{"PTXOPT_CUDA_PATH", root.str()}, {"CUDA_ROOT", ""}});
  tool.prependToPath("PATH", installationPrefix() + "/libexec/ptxopt");
}

static Error runLink(const LinkCommand &link, DiagnosticEngine &diagnostics) {
  ArrayRef<std::string> words = link.asGiven().arguments;
  TraceOptions trace{.isVerbose = llvm::is_contained(words, "-v")};
  if (llvm::is_contained(words, "-save-temps") && mayHoldUnits(link.inputs()))
    if (Error error = clearKeepDirectory({}, link.output()).moveInto(trace.keepDirectory))
      return error;
  if (Error error = startTracing(trace))
    return error;
  return runHostLink(planHostLink(), link, {}, diagnostics);
}

Error runLauncher(ArrayRef<std::string> command, DiagnosticEngine &diagnostics) {
  if (command.empty())
    return makeUsageError("expected a command, as in 'ptxopt-launch nvcc -c a.cu'");
  std::vector<std::string> words = command.vec();
  Command tool;
  bool reachesNvcc = false, hasSccache = false;
  for (std::string &word : programsOf(words)) {
    std::string name = path::filename(word).str();
    hasSccache |= name == "sccache";
    reachesNvcc |= llvm::is_contained({"nvcc", "ptxopt-nvcc", "nvcc_wrapper"}, StringRef(name));
    if (name == "nvcc")
      replaceNvcc(word, tool);
    else if (name == "nvcc_wrapper")
      redirectNvccWrapper(tool);
  }
  if (hasSccache && reachesNvcc)
    return refuseSccache();
  if (path::filename(words.front()) == "kokkos_launch_compiler" &&
      llvm::any_of(words, [](StringRef word) { return word.starts_with("-Xptxas=-pass="); }) &&
      llvm::none_of(words, [](StringRef word) {
        return word.ends_with("KOKKOS_DEPENDENCE") || word.ends_with("/ptxopt-nvcc");
      }))
    return makeUsageError("no pass would run on this file, which Kokkos does not send to nvcc; "
                          "link its target with Kokkos::kokkos");

  auto program = llvm::sys::findProgramByName(words.front());
  if (!program)
    return makeError("cannot find '" + words.front() + "'");
  tool.program = *program;
  tool.arguments.assign(words.begin() + 1, words.end());
  // Another launcher may run any of the programs that it is given, so only its linker is sure.
  if (words.size() > 1 && namesProgram(words[1])) {
    tool.prependToPath("COMPILER_PATH", linkerStandInDirectory());
    return becomeTool(tool);
  }
  // A build also sends commands such as `ar` this way.
  if (reachesNvcc || !llvm::is_contained(words, "-o"))
    return becomeTool(tool);
  return runLink(LinkCommand(tool), diagnostics);
}

} // namespace ptxopt
