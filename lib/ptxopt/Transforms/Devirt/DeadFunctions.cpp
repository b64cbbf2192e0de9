// dead-functions: removes the device functions that nothing can reach.
//
// Kernels and variables stay, since the host can name them. So does every function that
// another module could call, unless the world is closed. Then the vtable of a class that a
// unit exports goes too if no code builds that class, and so its functions are no targets.

#include "ptxopt/Analysis/References.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Devirt/Numbering.h"
#include "ptxopt/Transforms/Passes.h"

namespace ptxopt {
namespace {

/// A debug section that names part of a function needs all of it.
bool isDescribedByDebugInfo(Function &function) {
  bool isUsed = function.isUsedByDebugInfo();
  function.forEachOwnSymbol([&](Symbol &own) { isUsed |= own.isUsedByDebugInfo(); });
  return isUsed;
}

class DeadFunctions final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    if (context.needs().realAddresses || !context.mayChange(module))
      return Changed::Nothing;

    std::vector<Symbol *> roots;
    for (Variable *variable : module.variables())
      if (!ownsAllVtables(context.world()) || !isVtable(*variable) ||
          variable->linkage == Linkage::Internal || variable->isUsedByDebugInfo())
        roots.push_back(variable);
    for (Function *function : module.functions()) {
      bool isExported = function->linkage != Linkage::Internal &&
                        function->linkage != Linkage::Extern && !context.world().isClosed;
      if (function->isKernel || isExported || isDescribedByDebugInfo(*function))
        roots.push_back(function);
    }
    return changedIf(keepOnlyReachable(module, roots));
  }
};

} // namespace

std::unique_ptr<Pass> createDeadFunctionsPass(PassOptions &) {
  return std::make_unique<DeadFunctions>();
}

} // namespace ptxopt
