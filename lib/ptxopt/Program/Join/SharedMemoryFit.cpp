#include "ptxopt/Program/Join/SharedMemoryFit.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Analysis/PointerUses.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Transforms/Utils/SharedMemoryBudget.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {
namespace {

using Variables = llvm::SetVector<const Variable *>;
using Edges = std::vector<const CallPaths::Edge *>;

uint64_t staticBytes(const Variables &variables) {
  uint64_t bytes = 0;
  for (const Variable *variable : variables)
    if (!isDynamicSharedMemory(variable))
      bytes = llvm::alignTo(bytes, variable->effectiveAlignment()) + *variable->size();
  return bytes;
}

/// The code of one kernel, which grows as targets are admitted.
struct Account {
  llvm::DenseSet<Function *> functions;
  Variables variables;
  /// The calls that lead to an added target.
  Edges pending;
};

class Fitter {
public:
  Fitter(Module &module, function_ref<TargetOrigin(const Function &)> originOf)
      : paths_(module, analyses_, /*isClosedWorld=*/true), originOf_(originOf),
        limit_(staticSharedMemoryLimit(module)) {}

  void fit(Function &kernel) {
    Account account;
    add(account, kernel);
    bool isDynamic = llvm::any_of(account.variables, isDynamicSharedMemory);
    std::ranges::stable_sort(account.pending, {},
                             [&](const CallPaths::Edge *edge) { return originOf_(*edge->callee); });
    for (size_t next = 0; next < account.pending.size(); ++next) {
      const CallPaths::Edge &edge = *account.pending[next];
      if (account.functions.contains(edge.callee) || overfills.contains(edge.callee))
        continue;
      Variables grown = account.variables;
      grown.set_union(variablesBelow(*edge.callee, account));
      uint64_t bytes = staticBytes(grown);
      bool isOptional = isDynamic && originOf_(*edge.callee) == TargetOrigin::Possible &&
                        (hasStockTargets(edge) || isTestedForNull(*edge.call, analyses_));
      if (bytes > staticBytes(account.variables) && (isOptional || bytes > limit_))
        overfills.insert({edge.callee, &kernel});
      else
        add(account, *edge.callee);
    }
  }

  llvm::MapVector<Function *, Function *> overfills;

private:
  bool hasStockTargets(const CallPaths::Edge &edge) const {
    return llvm::any_of(paths_.edgesFrom(edge.caller()), [&](const CallPaths::Edge &other) {
      return other.call == edge.call && originOf_(*other.callee) == TargetOrigin::Stock;
    });
  }

  Variables variablesBelow(Function &function, const Account &known) {
    Account below;
    add(below, function, &known);
    return std::move(below.variables);
  }

  void add(Account &account, Function &root, const Account *known = nullptr) {
    for (SmallVector<Function *> next{&root}; !next.empty();) {
      Function *function = next.pop_back_val();
      if ((known && known->functions.contains(function)) ||
          !account.functions.insert(function).second)
        continue;
      account.variables.set_union(variablesOf(*function));
      for (const CallPaths::Edge &edge : paths_.edgesFrom(*function))
        if (edge.call->isIndirect() && originOf_(*edge.callee) != TargetOrigin::Stock)
          account.pending.push_back(&edge);
        else
          next.push_back(edge.callee);
    }
  }

  const Variables &variablesOf(Function &function) {
    auto [entry, isNew] = variables_.try_emplace(&function);
    Variables &variables = entry->second;
    if (isNew)
      Module::forEachReference(function, [&](Operand &operand) {
        auto *variable = dyn_cast<Variable>(operand.symbol());
        if (variable && variable->space == StateSpace::Shared)
          variables.insert(variable);
      });
    return variables;
  }

  AnalysisManager analyses_;
  CallPaths paths_;
  function_ref<TargetOrigin(const Function &)> originOf_;
  uint64_t limit_;
  std::map<Function *, Variables> variables_;
};

} // namespace

llvm::MapVector<Function *, Function *>
findTargetsThatOverfill(Module &module, function_ref<TargetOrigin(const Function &)> originOf) {
  Fitter fitter(module, originOf);
  for (Function *function : module.definedFunctions())
    if (function->isKernel)
      fitter.fit(*function);
  return std::move(fitter.overfills);
}

uint64_t dynamicAlignment(const Module &module) {
  uint64_t alignment = 0;
  for (const Variable *variable : module.variables())
    if (isDynamicSharedMemory(variable))
      alignment = std::max(alignment, variable->effectiveAlignment());
  return alignment;
}

bool padsForOtherKernels(Module &module) {
  AnalysisManager analyses;
  SharedMemoryUses uses(analyses.get<CallGraph>(module));
  uint64_t alignment = dynamicAlignment(module);
  return llvm::any_of(module.definedFunctions(), [&](const Function *function) {
    uint64_t bytes = 0, own = 0;
    for (const Variable *variable : uses.of(*function).variables)
      if (isDynamicSharedMemory(variable))
        own = std::max(own, variable->effectiveAlignment());
      else
        bytes += *variable->size();
    return function->isKernel && own && llvm::alignTo(bytes, own) < llvm::alignTo(bytes, alignment);
  });
}

bool hasFunctionsWithSharedMemory(const Module &module) {
  bool found = false;
  for (Function *function : module.definedFunctions())
    if (!function->isKernel)
      Module::forEachReference(*function, [&](Operand &operand) {
        auto *variable = dyn_cast<Variable>(operand.symbol());
        found |=
            variable && variable->space == StateSpace::Shared && !isDynamicSharedMemory(variable);
      });
  return found;
}

} // namespace ptxopt
