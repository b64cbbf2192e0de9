// Tells which device function is the twin of a host function.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Module.h"

#include "llvm/ADT/StringMap.h"

namespace ptxopt {

class DeviceFunctions {
public:
  explicit DeviceFunctions(const Module &module);

  /// `isOwnUnit` says whether the module is of the unit in which `function` was seen.
  Function *find(const HostFunction &function, bool isOwnUnit) const;

private:
  using Index = llvm::StringMap<SmallVector<Function *, 1>>;

  Function *findByKey(const HostFunction &function) const;
  /// For the names that the compilers write so differently that their keys differ.
  Function *findByParts(const HostSymbol &symbol) const;
  Function *findStandIn(StringRef destructor) const;

  const Module &module_;
  Index byKey_;
  /// By the name with its scopes and template arguments.
  Index byName_;
  /// The instances of templates, by all but their result.
  Index instances_;
};

} // namespace ptxopt
