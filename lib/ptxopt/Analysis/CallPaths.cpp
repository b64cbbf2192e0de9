#include "ptxopt/Analysis/CallPaths.h"

#include "ptxopt/Analysis/PointerSources.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/AnalysisManager.h"

#include "llvm/ADT/SCCIterator.h"

template <>
struct llvm::GraphTraits<ptxopt::CallPaths::Node *>
    : ptxopt::CalleeTraits<ptxopt::CallPaths::Node> {};

namespace ptxopt {

static std::vector<Function *> likelyTargets(const CallSite &call, CalleeSet set,
                                             bool isClosedWorld, AnalysisManager &analyses) {
  Function &caller = call.instruction().parent()->parent();
  auto hinted = findPointerSources(caller, call.callee, isClosedWorld, analyses).functions;
  for (const CalleeSet::VtableCase &slot : set.vtableCases)
    hinted.insert(slot.function);
  if (!hinted.empty())
    llvm::erase_if(set.functions, [&](Function *target) { return !hinted.contains(target); });
  return std::move(set.functions);
}

CallPaths::CallPaths(Module &module, AnalysisManager &analyses, bool isClosedWorld, Targets targets)
    : nodes_(module) {
  for (Node &caller : nodes_)
    for (const CallSite &call : analyses.get<CallGraph>(module).callsIn(*caller.function)) {
      if (Function *callee = call.directCallee()) {
        caller.edges.push_back({&call, &callee->resolveAlias()});
        continue;
      }
      CalleeSet set = analyses.get<CalleeSets>(module).of(call, isClosedWorld);
      for (Function *callee : targets == Targets::Likely
                                  ? likelyTargets(call, set, isClosedWorld, analyses)
                                  : set.functions)
        caller.edges.push_back({&call, callee});
    }
  findGroups();
}

static bool isConvergentItself(Function &function) {
  bool isConvergent = !function.isDefined() && !isSystemCall(function);
  function.forEachInstruction([&](Instruction &instruction) {
    isConvergent |= !instruction.is(Opcode::Call) && instruction.has(Effect::Convergent);
  });
  return isConvergent;
}

void CallPaths::findGroups() {
  Node root;
  for (Node &caller : nodes_) {
    root.callees.push_back(&caller);
    for (const Edge &edge : caller.edges)
      caller.callees.push_back(&nodes_[*edge.callee]);
  }
  size_t number = 0;
  for (auto group = llvm::scc_begin(&root); !group.isAtEnd(); ++group, ++number) {
    bool isRecursive = group.hasCycle();
    bool isConvergent = llvm::any_of(*group, [](const Node *member) {
      return (member->function && isConvergentItself(*member->function)) ||
             llvm::any_of(member->callees, std::mem_fn(&Node::isConvergent));
    });
    for (Node *member : *group) {
      member->group = number;
      member->isConvergent = isConvergent;
      member->isRecursive = isRecursive;
    }
  }
}

std::vector<Function *> CallPaths::reachableFrom(ArrayRef<Function *> roots) const {
  llvm::SetVector<Function *, std::vector<Function *>> found(roots.begin(), roots.end());
  for (size_t index = 0; index != found.size(); ++index)
    for (const Edge &edge : edgesFrom(*found[index]))
      found.insert(edge.callee);
  std::vector<Function *> functions = found.takeVector();
  llvm::stable_sort(functions, [&](Function *a, Function *b) { return groupOf(*a) < groupOf(*b); });
  return functions;
}

const CallPaths::Edge *CallPaths::findEdgeOnCycle(const Function &function) const {
  auto rank = [&](const Edge &edge) {
    return std::pair(edge.call->isIndirect(), edge.callee != &function);
  };
  const Edge *best = nullptr;
  for (const Edge &edge : edgesFrom(function))
    if (groupOf(*edge.callee) == groupOf(function) && (!best || rank(edge) > rank(*best)))
      best = &edge;
  return best;
}

CallPaths::Path CallPaths::shortestPath(const Function &from, const Function &to) const {
  llvm::DenseMap<const Function *, const Edge *> arrivals{{&from, nullptr}};
  std::vector<const Function *> queue{&from};
  for (size_t index = 0; index != queue.size() && !arrivals.contains(&to); ++index)
    for (const Edge &edge : edgesFrom(*queue[index]))
      if (arrivals.try_emplace(edge.callee, &edge).second)
        queue.push_back(edge.callee);

  Path path;
  for (const Edge *edge = arrivals.lookup(&to); edge; edge = arrivals.lookup(&edge->caller()))
    path.push_back(*edge);
  std::reverse(path.begin(), path.end());
  return path;
}

CallPaths::Path CallPaths::cycleThrough(const Edge &edge) const {
  Path cycle{edge};
  cycle.append(shortestPath(*edge.callee, edge.caller()));
  return cycle;
}

CallPaths::Path CallPaths::deepestPath(Function &root, FrameSizes frameOf) const {
  struct Deepest {
    uint64_t bytes = 0;
    const Edge *first = nullptr;
  };
  llvm::DenseMap<const Function *, Deepest> below;
  for (Function *function : reachableFrom(&root)) {
    Deepest deepest;
    for (const Edge &edge : edgesFrom(*function))
      if (uint64_t bytes = frameOf(*edge.callee) + below[edge.callee].bytes; bytes > deepest.bytes)
        deepest = {bytes, &edge};
    below[function] = deepest;
  }

  Path path;
  for (const Edge *edge = below[&root].first; edge; edge = below[edge->callee].first)
    path.push_back(*edge);
  return path;
}

uint64_t stackBytes(const CallPaths::Path &path, CallPaths::FrameSizes frameOf) {
  uint64_t bytes = 0;
  for (const CallPaths::Edge &edge : path)
    bytes += frameOf(*edge.callee);
  return bytes;
}

uint64_t localBytes(Function &function) {
  uint64_t bytes = 0;
  function.forEachOwnSymbol([&](Symbol &own) {
    if (auto *variable = dyn_cast<Variable>(&own); variable && variable->space == StateSpace::Local)
      bytes += variable->size().value_or(0) * (variable->isRange() ? variable->rangeCount : 1);
  });
  return bytes;
}

} // namespace ptxopt
