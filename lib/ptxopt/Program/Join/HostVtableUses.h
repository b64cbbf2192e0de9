// Which of the host's vtables a linked program may call through, and which no object can hold.

#pragma once

#include "ptxopt/Program/Join/ProgramFacts.h"

namespace ptxopt {

/// Whether code of the user's own, in these inputs of a link, may call `dlopen`.
bool opensLibraries(ArrayRef<std::string> inputs);

struct HostVtableUses {
  /// Those through which host code may call an object that a kernel built.
  std::set<HostSymbol> called;
  /// The names of those that no object holds, each of which would cost every call a test.
  llvm::StringSet<> idle;

  /// `calls` is ProgramFacts::hostCalls.
  static Expected<HostVtableUses> find(const LinkedProgram &program,
                                       const std::set<std::string> &calls, bool mayMeetOtherFiles);
};

} // namespace ptxopt
