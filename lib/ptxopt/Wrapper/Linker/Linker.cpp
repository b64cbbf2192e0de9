#include "ptxopt/Wrapper/Linker/Linker.h"

#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Toolkit.h"
#include "ptxopt/Wrapper/Command/Main.h"
#include "ptxopt/Wrapper/Steps/Link/FinalLink.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace ptxopt {

std::string linkerStandInDirectory() { return installationPrefix() + "/libexec/ptxopt/linker"; }

/// GCC lists in $COMPILER_PATH where it would have looked next.
static Expected<std::string> findRealLinker(StringRef name) {
  namespace fs = llvm::sys::fs;
  for (const char *variable : {"COMPILER_PATH", "PATH"})
    for (StringRef directory : llvm::split(StringRef(std::getenv(variable)), ':'))
      if (std::string file = (directory + "/" + name).str();
          !directory.empty() && fs::can_execute(file) && !isStandIn(file))
        return file;
  return makeError("cannot find the linker '" + name + "'");
}

Error runLinkerWrapper(StringRef name, ArrayRef<std::string> arguments,
                       DiagnosticEngine &diagnostics) {
  Command linker{{}, arguments.vec()};
  if (Error error = findRealLinker(name).moveInto(linker.program))
    return error;
  if (std::getenv(linkIsHandledVariable))
    return becomeTool(linker);
  return runHostLink(planHostLink(), LinkCommand(linker, LinkCommand::Of::Linker), {}, diagnostics);
}

} // namespace ptxopt
