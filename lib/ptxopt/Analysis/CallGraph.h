// Who calls whom directly, and whose address is taken.

#pragma once

#include "ptxopt/Analysis/FunctionNodes.h"
#include "ptxopt/IR/CallSite.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

class AnalysisManager;

/// An alias counts as the function that it names.
class CallGraph {
public:
  CallGraph(Module &module, AnalysisManager &);

  /// The calls in a function, direct and indirect.
  ArrayRef<CallSite> callsIn(const Function &function) const { return nodes_[function].calls; }
  bool hasIndirectCalls() const;
  /// Those of the whole module, in source order.
  std::vector<const CallSite *> indirectCalls() const;
  /// The roots, and all that they reach by direct calls.
  llvm::SetVector<Function *> calledFrom(ArrayRef<Function *> roots) const;
  /// The direct calls of a function.
  ArrayRef<const CallSite *> callsTo(const Function &function) const {
    return nodes_[function].incoming;
  }

  /// The device functions whose address an instruction or initializer takes, in source order.
  ArrayRef<Function *> addressTaken() const { return addressTaken_; }
  bool isAddressTaken(const Function &function) const { return nodes_[function].isAddressTaken; }
  /// Whether only vtables hold its address.
  bool isOnlyVirtual(const Function &function) const { return !nodes_[function].isOutsideVtables; }

  /// The functions in groups that call one another directly. Callees come before their callers.
  ArrayRef<std::vector<Function *>> components() const { return components_; }
  bool isInSameComponent(const Function &a, const Function &b) const {
    return nodes_[a].component == nodes_[b].component;
  }
  /// Whether direct calls lead from the function back to itself.
  bool isRecursive(const Function &function) const { return nodes_[function].isRecursive; }
  /// Whether they lead from it to such a function.
  bool reachesRecursion(const Function &function) const {
    return nodes_[function].reachesRecursion;
  }

  /// Whether a call of the function may depend on which threads make it together:
  /// it may reach a barrier, a warp-wide instruction or code that is not known.
  bool isConvergent(const Function &function) const { return nodes_[function].isConvergent; }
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
  void findCallsAndAddresses(Module &module);
  void findComponents();

  FunctionNodes<Node> nodes_;
  std::vector<Function *> addressTaken_;
  std::vector<std::vector<Function *>> components_;
};

/// Visits the operands of a function or variable that take a device function's address.
void forEachFunctionAddress(Symbol &user, function_ref<void(Operand &, Function &)> visit);

} // namespace ptxopt
