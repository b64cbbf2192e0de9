// Runs cicc or cudafe++ again, on source that ptxopt has edited.

#pragma once

#include "ptxopt/Wrapper/Steps/Session.h"

#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

/// The user's file that a command of cicc or cudafe++ compiles.
StringRef sourceOf(const Command &frontEnd);
/// The preprocessed source that it reads.
Expected<std::unique_ptr<llvm::MemoryBuffer>> readFrontEndInput(const Command &frontEnd);

/// The same command with no warnings.
Command quietRerunOf(Command frontEnd);

/// The same command on other source.
Expected<Command> withInput(const Session &session, Command frontEnd, StringRef source);

struct FrontEndResult {
  struct Complaint {
    /// Empty if it names no place.
    std::string file;
    unsigned line;
    std::string text;
  };

  /// Why the source does not compile. Empty if it does.
  std::vector<Complaint> errors;
  bool printedAnything = false;
};

/// Shows nothing of what the front end prints. A failure that is not the source's fault, such as a
/// full disk or a signal from outside, is an Error.
Expected<FrontEndResult> compileEdited(const Session &session, Command frontEnd, StringRef source);

} // namespace ptxopt
