// dead-functions: removes the device functions that nothing can reach.
//
// Kernels and variables always stay, since the host can name them. So does every
// function that another module could call, unless the world is closed.

#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Passes.h"

namespace ptxopt {
namespace {

/// A debug section that names part of a function needs all of it.
bool isDescribedByDebugInfo(Function &function) {
  auto isUsed = [](const Symbol *symbol) { return symbol->isUsedByDebugInfo(); };
  return isUsed(&function) || llvm::any_of(llvm::make_pointer_range(function), isUsed) ||
         llvm::any_of(function.locals, isUsed) ||
         llvm::any_of(function.signature.parameters, isUsed);
}

class DeadFunctions final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    if (context.isInPipeline("expose-fnaddr"))
      return Changed::Nothing;

    llvm::DenseSet<Symbol *> live;
    std::vector<Symbol *> pending;
    auto reach = [&](Symbol *symbol) {
      if (live.insert(symbol).second)
        pending.push_back(symbol);
    };
    llvm::for_each(module.variables(), reach);
    for (Function *function : module.functions()) {
      bool isExported = function->linkage != Linkage::Internal &&
                        function->linkage != Linkage::Extern && !context.world().isClosed;
      if (function->isKernel || isExported || isDescribedByDebugInfo(*function))
        reach(function);
    }

    while (!pending.empty()) {
      Symbol &user = *pending.back();
      pending.pop_back();
      if (auto *function = dyn_cast<Function>(&user))
        reach(&function->resolveAlias());
      Module::forEachReference(user, [&](Operand &operand) {
        if (isa<Function>(operand.symbol()))
          reach(operand.symbol());
      });
    }

    size_t before = module.items.size();
    module.eraseSymbols([&](Symbol &symbol) { return !live.contains(&symbol); });
    return changedIf(module.items.size() != before);
  }
};

} // namespace

std::unique_ptr<Pass> createDeadFunctionsPass(PassOptions &) {
  return std::make_unique<DeadFunctions>();
}

} // namespace ptxopt
