#include "ptxopt/Wrapper/Command/About.h"

#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Support/Version.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Toolkit.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

static constexpr const char *passFlagsHelp = R"(
Pass options:

  --closed-world             - Promise that every indirect call lands in this module
  --max-block-size=<threads> - Promise that no block is larger, so that kernels may use more registers
  --ignore-limits            - Do not hold kernels to the block size and stack that they had
  --load-pass-plugin=<file>  - Add the passes of this shared library
  --opt-bisect-limit=<n>     - Make only the first n optional changes, and list all
  --pass=<a,b:option=value>  - Run these passes; 'ptxopt --list-passes' lists them
  --print-after=<pass|all>   - Print the module to standard error after these passes
  --remarks[=<pass>]         - Say what all passes, or these, did and did not do
  --time-passes              - Print the time that each pass takes
  --verify-each              - Verify the module after each pass
)";

static constexpr const char *genericHelp = R"(
Generic options:

  --help                     - Show this text
  --version                  - Show the version
)";

bool About::isAskedBy(int argc, char **argv) const {
  return argc == 2 && llvm::sys::path::filename(argv[0]) == name &&
         llvm::is_contained({"--help", "--version"}, StringRef(argv[1]));
}

Error About::answer(StringRef question, DiagnosticEngine &diagnostics) const {
  if (question == "--help")
    return writeFile("-", [&](raw_ostream &os) {
      os << help << "\nOPTIONS:\n" << (realTool.empty() ? "" : passFlagsHelp) << genericHelp;
    });
  if (!realTool.empty()) {
    Expected<std::string> program = Toolkit().find(realTool);
    if (!program)
      diagnostics.warn({}, toString(program.takeError()));
    else if (Error error = runTool({*program, {"--version"}}))
      return error;
  }
  return writeFile("-", (name + " " + version() + "\n").str());
}

} // namespace ptxopt
