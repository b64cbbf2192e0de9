// Who calls whom directly, and whose address is taken.

#pragma once

#include "ptxopt/IR/CallSite.h"

#include "llvm/ADT/DenseMap.h"

namespace ptxopt {

class AnalysisManager;

/// An alias counts as the function that it names.
class CallGraph {
public:
  CallGraph(Module &module, AnalysisManager &);

  /// The calls in a function, direct and indirect.
  ArrayRef<CallSite> callsIn(const Function &function) const { return node(function).calls; }
  bool hasIndirectCalls() const;
  /// The direct calls of a function.
  ArrayRef<const CallSite *> callsTo(const Function &function) const {
    return node(function).incoming;
  }

  /// The device functions whose address an instruction or initializer takes, in source order.
  ArrayRef<Function *> addressTaken() const { return addressTaken_; }
  bool isAddressTaken(const Function &function) const { return node(function).isAddressTaken; }
  /// Whether only vtables hold its address.
  bool isOnlyVirtual(const Function &function) const { return !node(function).isOutsideVtables; }

  /// The functions in groups that call one another directly. Callees come before their callers.
  ArrayRef<std::vector<Function *>> components() const { return components_; }
  bool isInSameComponent(const Function &a, const Function &b) const {
    return node(a).component == node(b).component;
  }
  /// Whether direct calls lead from the function back to itself.
  bool isRecursive(const Function &function) const { return node(function).isRecursive; }
  /// Whether they lead from it to such a function.
  bool reachesRecursion(const Function &function) const { return node(function).reachesRecursion; }

  /// Whether a call of the function may depend on which threads make it together:
  /// it may reach a barrier, a warp-wide instruction or code that is not known.
  bool isConvergent(const Function &function) const { return node(function).isConvergent; }
  /// The same for one instruction, which may be a call.
  bool isConvergent(const Instruction &instruction) const;

  struct Node {
    Function *function = nullptr;
    std::vector<CallSite> calls;
    std::vector<const CallSite *> incoming;
    std::vector<Node *> callees;
    size_t component = 0;
    bool isAddressTaken = false;
    bool isOutsideVtables = false;
    bool isRecursive = false;
    bool reachesRecursion = false;
    bool isConvergent = false;
  };

private:
  Node &node(const Function &function) const {
    return *byFunction_.lookup(function.aliasee ? function.aliasee : &function);
  }
  void findCallsAndAddresses(Module &module);
  void findComponents();

  std::vector<Node> nodes_;
  llvm::DenseMap<const Function *, Node *> byFunction_;
  std::vector<Function *> addressTaken_;
  std::vector<std::vector<Function *>> components_;
};

/// Visits the operands of a function or variable that take a device function's address.
void forEachFunctionAddress(Symbol &user, function_ref<void(Operand &, Function &)> visit);

} // namespace ptxopt
