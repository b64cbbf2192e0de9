#include "ptxopt/Wrapper/Command/Main.h"

#include "ptxopt/Support/OutOfMemory.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Interrupts.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace ptxopt {

int runWrapper(StringRef name, function_ref<Error(DiagnosticEngine &)> run) {
  exitWhenOutOfMemory(name, cleanUpForGood);
  DiagnosticEngine diagnostics = DiagnosticEngine::printing(name);
  int toolStatus = 0;
  int status = diagnostics.report(llvm::handleErrors(
      run(diagnostics), [&](const ToolFailure &failure) { toolStatus = failure.status(); }));
  return toolStatus ? toolStatus : status;
}

std::string ownPath() { return llvm::sys::fs::getMainExecutable(nullptr, nullptr); }

std::string installationPrefix() {
  return llvm::sys::path::parent_path(llvm::sys::path::parent_path(ownPath())).str();
}

} // namespace ptxopt
