// The base of the passes that write a report.

#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

/// Writes to the pass manager's output, or to the file that the option `file=` names.
class ReportPass : public Pass {
public:
  explicit ReportPass(PassOptions &options) : file_(options.take("file")) {}

  Expected<Changed> run(Module &module, PassContext &context) final;

private:
  virtual Error report(Module &module, PassContext &context, raw_ostream &os) = 0;

  std::optional<std::string> file_;
};

} // namespace ptxopt
