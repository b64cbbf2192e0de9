// Running the tools that the wrappers stand in for.

#pragma once

#include "ptxopt/Toolchain/Process.h"

namespace ptxopt {

/// A tool failed and has said why. The wrapper ends as the tool did, and adds nothing.
class ToolFailure : public llvm::ErrorInfo<ToolFailure> {
public:
  static char ID;

  explicit ToolFailure(int status) : status_(status) {}

  int status() const { return status_; }
  void log(raw_ostream &os) const override;
  std::error_code convertToErrorCode() const override;

private:
  int status_;
};

/// An error if a signal ended the command, and a ToolFailure for any other status but 0.
Error failureOf(const Command &command, const ProcessResult &result);

/// Makes this process the command. Returns only if that fails.
Error becomeTool(const Command &command);
/// Runs the command on this process's streams. Any status but 0 is a ToolFailure.
Error runTool(const Command &command);
/// The same, but what it prints is shown only if it fails. Otherwise that is the result.
Expected<std::string> runToolQuietly(Command command);

/// Removes what a failed step has written, so that no build system takes it for the result. Links
/// and devices stay.
Error removeOutput(StringRef path);

} // namespace ptxopt
