#include "ptxopt/Support/OutOfMemory.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdlib>
#include <new>

namespace ptxopt {

static std::string message;
static void (*beforeExit)();

static void reportAndExit() {
  if (beforeExit)
    beforeExit();
  llvm::errs() << message;
  std::_Exit(1);
}

void exitWhenOutOfMemory(StringRef tool, void (*cleanUp)()) {
  message = tool.str() + ": error: out of memory\n";
  beforeExit = cleanUp;
  std::set_new_handler(reportAndExit);
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { reportAndExit(); });
}

} // namespace ptxopt
