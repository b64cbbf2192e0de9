#include "ptxopt/Wrapper/Command/Main.h"

#include "ptxopt/Support/OutOfMemory.h"
#include "ptxopt/Toolchain/Exec.h"
#include "ptxopt/Toolchain/Interrupts.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

namespace ptxopt {

int runWrapper(StringRef name, function_ref<Error(DiagnosticEngine &)> run) {
  exitWhenOutOfMemory(name, cleanUpForGood);
  DiagnosticEngine diagnostics = DiagnosticEngine::printing(name);
  int toolStatus = 0;
  int status = diagnostics.report(llvm::handleErrors(
      run(diagnostics), [&](const ToolFailure &failure) { toolStatus = failure.status(); }));
  return toolStatus ? toolStatus : status;
}

std::string parentProgram() {
  auto name = llvm::MemoryBuffer::getFileAsStream("/proc/" + Twine(getppid()) + "/comm");
  return name ? (*name)->getBuffer().trim().str() : "";
}

Error refuseSccache() {
  return makeUsageError(
      "passes cannot run under sccache, which takes nvcc's steps apart; use ccache");
}

std::string ownPath() { return llvm::sys::fs::getMainExecutable(nullptr, nullptr); }

std::string installationPrefix() {
  return llvm::sys::path::parent_path(llvm::sys::path::parent_path(ownPath())).str();
}

std::string loaderPath() { return installationPrefix() + "/lib/libptxopt-loader.so"; }

} // namespace ptxopt
