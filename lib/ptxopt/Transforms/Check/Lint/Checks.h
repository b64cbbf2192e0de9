// The checks of the lint pass.

#pragma once

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Transforms/Check/Lint/Findings.h"

namespace ptxopt::lint {

/// What the checks of one module share.
struct Subject {
  Module &module;
  PassContext &context;
  const CallPaths &paths;
  /// The functions that can run: those that a kernel, or in an open world another module, reaches.
  std::vector<Function *> live;
  /// The indirect calls in them.
  std::vector<const CallSite *> indirectCalls;
};

/// Ends a remedy. It is empty if the source has a fault, which that pass would not cure.
std::string orPortableCalls(const Subject &subject, StringRef limits = {});

void checkSource(const Subject &subject, Findings &findings);
void checkTargets(const Subject &subject, Findings &findings);
void checkKernelAddresses(const Subject &subject, Findings &findings);
void checkRecursion(const Subject &subject, Findings &findings);
void checkHostAddresses(const Subject &subject, const HostProgram &host, Findings &findings);
void checkHostObjects(const Subject &subject, const HostProgram &host, Findings &findings);
Error checkRegisters(const Subject &subject, Findings &findings);

} // namespace ptxopt::lint
