#include "ProgressBar.h"

#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

namespace ptxopt::tool {

void showProgress(StringRef stage, size_t done, size_t total) {
  static const bool isTerminal =
      llvm::sys::Process::StandardErrIsDisplayed() && llvm::sys::Process::GetEnv("TERM") != "dumb";
  if (!isTerminal)
    return;
  constexpr size_t width = 30;
  std::string line = "\r\033[K";
  if (done < total) {
    std::string bar(width, ' ');
    std::fill_n(bar.begin(), done * width / total, '=');
    line += (stage + " [" + bar + "] " + Twine(done) + "/" + Twine(total)).str();
  }
  llvm::errs() << line;
}

} // namespace ptxopt::tool
