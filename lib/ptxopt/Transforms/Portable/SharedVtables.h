// Lets the objects that kernels build hold the host's vtable pointers, so that the host can call
// them. The module's own vtable gives way to the twin of the host's (see HostTargets.h), and
// portable-calls then gives the twin's address the host's value.

#pragma once

#include "ptxopt/Transforms/Portable/HostMemoryChecks.h"

namespace ptxopt {

class AnalysisManager;

/// Says whether the device's vtable has the words of the host's. If so, it also gives the host's
/// slots the device's functions. Call it before addHostTargets.
bool shareVtable(const Variable &device, HostProgram &host, HostVtable &vtable);

/// The twins whose addresses objects hold, and the host's vtables that they stand for.
class StoredTwins {
public:
  StoredTwins(const Module &module, HostProgram &host);

  /// The instructions that make the generic address of one, which is what an object holds.
  std::vector<std::pair<Instruction *, HostValue>> findAddresses(Function &function,
                                                                 AnalysisManager &analyses) const;
  /// The loads through what one of those instructions makes.
  static std::vector<Instruction *> findLoads(Instruction &address, AnalysisManager &analyses);
  /// For the initializers of objects, and of the tables of vtables that constructors read.
  void translateInitializers(Module &module) const;

private:
  HostProgram &host_;
  llvm::DenseMap<const Symbol *, HostSymbol> symbols_;
};

} // namespace ptxopt
