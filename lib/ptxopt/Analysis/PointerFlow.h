// Which function pointers can leave a module, and which calls can be given one from outside.
//
// A pointer stays inside if it only passes through registers and private tables: arrays that the
// host does not name, and whose address serves only to load and store.

#pragma once

#include "ptxopt/IR/CallSite.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/AnalysisManager.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {

class PointerFlow {
public:
  /// `isHiddenFromHost` is asked of module-level variables.
  PointerFlow(Module &module, function_ref<bool(const Variable &)> isHiddenFromHost);

  /// The indirect calls of a function whose pointer may have come from anywhere.
  std::vector<const CallSite *> openCallsIn(Function &function);
  /// The functions whose addresses `user` may let out. Those in a vtable are not counted.
  std::vector<Function *> escapingFrom(Symbol &user);

private:
  struct Table {
    bool isPrivate = true;
    /// Whether it may be given anything but a constant.
    bool isWritten = false;
    /// Whether something that is loaded from it is more than called and compared.
    bool leaks = false;
  };

  void traceAddress(Instruction &user, const Operand &address, const Variable &variable);
  bool staysInside(Instruction &user, const Operand &pointer, bool mayBeStored);
  const Table *privateTable(const Variable *variable) const;

  Module &module_;
  AnalysisManager analyses_;
  llvm::DenseMap<const Variable *, Table> tables_;
  /// The variable that each load and store is known to reach.
  llvm::DenseMap<const Instruction *, const Variable *> accesses_;
};

} // namespace ptxopt
