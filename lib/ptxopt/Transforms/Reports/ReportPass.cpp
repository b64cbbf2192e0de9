#include "ptxopt/Transforms/Reports/ReportPass.h"

#include "ptxopt/Support/OutputFile.h"

#include "llvm/Support/raw_ostream.h"

namespace ptxopt {

Expected<Changed> ReportPass::run(Module &module, PassContext &context) {
  std::string text;
  llvm::raw_string_ostream buffer(text);
  if (Error error = report(module, context, file_ ? buffer : context.output()))
    return error;
  if (Error error = file_ ? writeFile(*file_, text) : Error::success())
    return error;
  return Changed::Nothing;
}

} // namespace ptxopt
