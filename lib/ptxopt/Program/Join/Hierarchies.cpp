#include "ptxopt/Program/Join/Hierarchies.h"

#include "ptxopt/Analysis/CalleeSets.h"
#include "ptxopt/Pass/AnalysisManager.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

/// The functions, and those that call them by name. nvcc may have built a caller's constant
/// argument into its callee, and inlined what that led to, unless the callee's address is taken.
static llvm::SetVector<Function *> withCallers(ArrayRef<Function *> functions,
                                               const CallGraph &graph) {
  llvm::SetVector<Function *> all(functions.begin(), functions.end());
  for (size_t next = 0; next < all.size(); ++next)
    if (!graph.isAddressTaken(*all[next]))
      for (const CallSite *call : graph.callsTo(*all[next]))
        all.insert(&call->instruction().parent()->parent());
  return all;
}

std::vector<StringRef> findIndirectCallers(Module &module) {
  AnalysisManager analyses;
  const auto &graph = analyses.get<CallGraph>(module);
  std::vector<Function *> callers;
  for (const CallSite *call : graph.indirectCalls())
    callers.push_back(&call->instruction().parent()->parent());
  std::vector<StringRef> names;
  for (Function *function : withCallers(callers, graph))
    names.push_back(function->name());
  return names;
}

HierarchySet HierarchyMarker::setFor(const std::string &type) {
  auto [known, isNew] = ofClasses_.try_emplace(type, anyHierarchy);
  if (auto hierarchy = isNew ? matcher_.completeHierarchyOf(type) : std::nullopt) {
    size_t number = numbers_.try_emplace(*hierarchy, numbers_.size()).first->second;
    known->second = HierarchySet(1) << number % std::numeric_limits<HierarchySet>::digits;
  }
  return known->second;
}

void HierarchyMarker::mark(Module &module, const DeviceTypes &types) {
  AnalysisManager analyses;
  const auto &graph = analyses.get<CallGraph>(module);
  auto reachedThrough = [&](int64_t slot, Function &caller) {
    HierarchySet reached = 0;
    for (Function *source : withCallers(&caller, graph)) {
      auto calls = types.virtualCalls.find(source->name().str());
      if (calls == types.virtualCalls.end() || calls->second.contains(DeviceTypes::anySlot))
        return anyHierarchy;
      if (auto classes = calls->second.find(slot); classes != calls->second.end())
        for (const std::string &type : classes->second)
          reached |= setFor(type);
    }
    // Then it is no virtual call, though it looks like one.
    return reached ? reached : anyHierarchy;
  };

  llvm::DenseMap<std::pair<Function *, int64_t>, HierarchySet> ofSlots;
  llvm::DenseMap<CallPrototype *, HierarchySet> ofPrototypes;
  for (const CallSite *call : graph.indirectCalls()) {
    auto *prototype = dyn_cast_if_present<CallPrototype>(call->targets);
    if (!prototype)
      continue;
    HierarchySet reached = anyHierarchy;
    if (std::optional<VirtualCall> form = matchVirtualCall(*call, analyses)) {
      Function &caller = call->instruction().parent()->parent();
      int64_t slot = form->slotOffset / (module.pointerWidth() / 8);
      auto [known, isNew] = ofSlots.try_emplace({&caller, slot});
      if (isNew)
        known->second = reachedThrough(slot, caller);
      reached = known->second;
    }
    ofPrototypes[prototype] |= reached;
  }
  for (auto [prototype, reached] : ofPrototypes)
    prototype->hierarchies = reached;
  for (Function *function : module.definedFunctions())
    if (auto found = types.functions.find(function->name().str());
        found != types.functions.end() && !function->name().contains("__ptxopt_"))
      function->hierarchies = setFor(DeviceTypes::classOf(found->second).value_or(""));
}

} // namespace ptxopt
