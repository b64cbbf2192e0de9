#include "ptxopt/Analysis/CallGraph.h"

#include "ptxopt/Analysis/References.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/Module.h"

#include "llvm/ADT/SCCIterator.h"

template <>
struct llvm::GraphTraits<ptxopt::CallGraph::Node *>
    : ptxopt::CalleeTraits<ptxopt::CallGraph::Node> {};

namespace ptxopt {

void forEachFunctionAddress(Symbol &user, function_ref<void(Operand &, Function &)> visit) {
  llvm::DenseSet<const Operand *> callees;
  if (auto *function = dyn_cast<Function>(&user))
    function->forEachInstruction([&](Instruction &instruction) {
      if (instruction.is(Opcode::Call))
        callees.insert(&CallSite::calleeOf(instruction));
    });
  Module::forEachReference(user, [&](Operand &operand) {
    auto *function = dyn_cast<Function>(operand.symbol());
    if (function && !function->isKernel && !callees.contains(&operand))
      visit(operand, function->resolveAlias());
  });
}

CallGraph::CallGraph(Module &module, AnalysisManager &) : nodes_(module) {
  findCallsAndAddresses(module);
  findComponents();
}

void CallGraph::findCallsAndAddresses(Module &module) {
  for (Node &caller : nodes_) {
    caller.calls = CallSite::collect(*caller.function);
    for (const CallSite &call : caller.calls)
      if (Function *callee = call.directCallee()) {
        caller.callees.push_back(&nodes_[*callee]);
        nodes_[*callee].incoming.push_back(&call);
      }
  }
  for (Symbol *symbol : module.symbols()) {
    bool isInVtable = isa<Variable>(symbol) && isVtable(*cast<Variable>(symbol));
    forEachFunctionAddress(*symbol, [&](Operand &, Function &function) {
      nodes_[function].isAddressTaken = true;
      nodes_[function].isOutsideVtables |= !isInVtable;
    });
  }
  for (const Node &node : nodes_)
    if (node.isAddressTaken)
      addressTaken_.push_back(node.function);
}

bool CallGraph::hasIndirectCalls() const {
  return llvm::any_of(nodes_, [](const Node &caller) {
    return llvm::any_of(caller.calls, std::mem_fn(&CallSite::isIndirect));
  });
}

llvm::SetVector<Function *> CallGraph::calledFrom(ArrayRef<Function *> roots) const {
  llvm::SetVector<Function *> reached(roots.begin(), roots.end());
  for (size_t index = 0; index != reached.size(); ++index)
    for (const CallSite &call : callsIn(*reached[index]))
      if (Function *callee = call.directCallee())
        reached.insert(&callee->resolveAlias());
  return reached;
}

std::vector<const CallSite *> CallGraph::indirectCalls() const {
  std::vector<const CallSite *> calls;
  for (const Node &caller : nodes_)
    for (const CallSite &call : caller.calls)
      if (call.isIndirect())
        calls.push_back(&call);
  return calls;
}

bool CallGraph::isConvergent(const Instruction &instruction) const {
  if (!instruction.is(Opcode::Call))
    return instruction.has(Effect::Convergent);
  auto *callee = CallSite::calleeOf(instruction).plain<Function>();
  return !callee || isConvergent(*callee);
}

void CallGraph::findComponents() {
  Node root;
  for (Node &node : nodes_)
    root.callees.push_back(&node);

  for (auto group = llvm::scc_begin(&root); group->front() != &root; ++group) {
    bool convergent = false, recursive = group.hasCycle();
    for (const Node *member : *group) {
      Function &function = *member->function;
      convergent |= !function.isDefined() && !isSystemCall(function);
      function.forEachInstruction(
          [&](Instruction &instruction) { convergent |= isConvergent(instruction); });
      for (const Node *callee : member->callees)
        recursive |= callee->reachesRecursion;
    }
    std::vector<Function *> &functions = components_.emplace_back();
    for (Node *member : *group) {
      member->component = components_.size();
      member->isConvergent = convergent;
      member->isRecursive = group.hasCycle();
      member->reachesRecursion = recursive;
      functions.push_back(member->function);
    }
  }
}

} // namespace ptxopt
